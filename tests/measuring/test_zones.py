import json

import numpy as np
import pytest
from scenes import BLUE, RUST, disc, painted, save

import chromaseg
from chromaseg import InputError

GREEN = (70, 140, 70)
PHOTO = painted(BLUE, (disc(80, 60, 30), RUST), (disc(240, 180, 40), GREEN))


def square(x0, y0, x1, y1, **properties):
    ring = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.fixture(scope="module")
def result():
    return chromaseg.segment(PHOTO, ["#a55023", "green"])


def test_a_grid_has_a_row_for_each_cell_and_class(result):
    rows = result.zones((2, 2), pixel_size=2)
    assert [(row.zone, row.name) for row in rows[::2]] == [*enumerate(["A1", "A2", "B1", "B2"], 1)]
    first, last = (result[name].pixel_count for name in result.classes[1:])
    assert [row.pixels for row in rows] == [first, 0, 0, 0, 0, 0, 0, last]
    assert rows[0][2:] == ("#a55023", "mm", first, first / 19200, 4 * first, 4 * 19200)


def test_a_grid_covers_within():
    rows = chromaseg.segment(PHOTO, "#a55023", within=(40, 20, 120, 100)).zones((1, 2))
    assert [row.zone_area for row in rows] == [3200, 3200]
    assert rows[0].pixels == pytest.approx(rows[1].pixels, rel=0.06)


def test_a_label_image_keeps_its_values_or_colors(result, tmp_path):
    labels = np.uint16(7 * disc(80, 60, 50) + 300 * disc(240, 180, 20))
    for zones in (labels, save(labels, tmp_path / "zones.png")):
        rows = result["green"].zones(zones)
        assert [(row.zone, row.name, row.coverage) for row in rows] == [
            (7, "7", 0),
            (300, "300", 1),
        ]
    colors = painted(0, (labels == 7, (255, 0, 0)), (labels == 300, (0, 0, 255)), noise=0)
    assert {x.name: x.coverage for x in result["green"].zones(colors)} == {
        "#0000ff": 1,
        "#ff0000": 0,
    }


def test_polygons_may_overlap_and_lie_outside(result, tmp_path):
    features = [square(0, 0, 320, 240, Name="all"), square(200, 150, 240, 900, plot=4)]
    (file := tmp_path / "a.geojson").write_text(
        json.dumps({"features": [*features, square(500, 0, 600, 9)]}), "utf-8-sig"
    )
    green = result["green"]
    assert [(row.name, row.pixels, row.zone_area) for row in green.zones(file)] == [
        ("all", green.pixel_count, 76800),
        ("4", green.mask[150:, 200:240].sum(), 3600),
        ("3", 0, 0),
    ]
    assert green.zones(file)[2].coverage is None


@pytest.mark.parametrize(
    ("zones", "message"),
    [
        ((0, 2), "rows must be"),
        ((2, 2, 2), "two numbers"),
        ((300, 2), "do not fit"),
        (np.ones((5, 5), int), "is 5×5"),
        (np.zeros((240, 320), int), "no zone"),
        ("{", "cannot be read as GeoJSON"),
        ("3", "cannot be read as GeoJSON"),
        ('{"features": [], "crs": {"properties": {"name": "a.prj"}}}', "cannot be read as GeoJSON"),
        ('{"features": []}', "no polygon"),
        ('{"type": "Point", "coordinates": [1, 2]}', "not a polygon"),
        ('{"type": "Polygon", "coordinates": [[[1, 2]]]}', "four finite points"),
        (json.dumps(square(900, 900, 950, 950)), "no zone lies on it"),
    ],
)
def test_bad_zones_are_named(result, tmp_path, zones, message):
    if isinstance(zones, str):
        (tmp_path / "a.json").write_text(zones)
        zones = tmp_path / "a.json"
    with pytest.raises(InputError, match=message):
        result.zones(zones)
