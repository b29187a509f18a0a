import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import f1, read, rust_scene

import chromaseg
from chromaseg import InputError, Target
from chromaseg.targets.catalog import DATA, find_target
from chromaseg.targets.file_format import VERSION

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_file_still_gives_its_mask(astronaut, version):
    """These files are never to be remade. Processors may round a few pixels differently."""
    mask = chromaseg.segment(astronaut, STORED / f"version-{version}.target").mask
    assert f1(mask, read(STORED / f"version-{version}-mask.png") > 0) > 0.995


@pytest.mark.parametrize("name", ["taught", "skin", "orange"])
def test_saving_and_loading_changes_nothing(tmp_path, rust, astronaut, name):
    target = rust if name == "taught" else find_target(name)
    target.save(path := tmp_path / "a.TARGET")
    assert Target.load(path).report == target.report
    assert_array_equal(*(chromaseg.segment(astronaut, t).probability for t in (target, path)))
    assert list(tmp_path.iterdir()) == [path]


def test_shipped_targets_are_small():
    assert 0 < max(path.stat().st_size for path in DATA.iterdir()) < 10**6


def test_other_files_get_a_reason(tmp_path, rust):
    newer = json.loads(rust.to_json()) | {"version": VERSION + 1}
    for content, reason in (
        (b"", "damaged"),
        (b"\x80\x04pickle", "damaged"),
        (gzip.compress(b" " * 10**7), "more than 8 MB"),
        (gzip.compress(b"[" * 10**5), "damaged"),
        (gzip.compress(json.dumps(newer).encode()), "upgrade chromaseg"),
    ):
        (tmp_path / "a.target").write_bytes(content)
        with pytest.raises(InputError, match=reason):
            Target.load(tmp_path / "a.target")
    with pytest.raises(InputError, match=r"end in \.target"):
        rust.save(tmp_path / "photo.jpg")


@given(st.floats(0.01, 0.99), st.booleans())
def test_a_changed_or_missing_byte_is_noticed(tmp_path, rust, where, cut):
    rust.save(path := tmp_path / "a.target")
    content = bytearray(path.read_bytes())
    content[at := int(where * len(content))] ^= 16
    path.write_bytes(content[:at] if cut else content)
    with pytest.raises(InputError, match="damaged"):
        Target.load(path)


junk = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@given(st.data())
@settings(max_examples=150)
def test_any_edited_field_works_or_is_refused(tmp_path, data):
    part = fields = json.loads(find_target(data.draw(st.sampled_from(["skin", "red"]))).to_json())
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if (
            not (isinstance(part[key], dict | list) and part[key])
            or data.draw(st.integers(0, 3)) == 0
        ):
            break
        part = part[key]
    part[key] = data.draw(junk)
    (path := tmp_path / "a.target").write_bytes(gzip.compress(json.dumps(fields).encode(), 0))
    try:
        target = Target.load(path)
    except InputError as error:
        assert "a.target" in str(error)
    else:
        assert np.isfinite(chromaseg.segment(rust_scene(0)[0], target).probability).all()
