"""The target file: JSON in gzip, whose checksum shows damage. See docs/target-format.md."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.errors import InputError
from chromaseg.io.files import atomic
from chromaseg.targets.color import ColorPrior
from chromaseg.targets.features import PIXEL_FEATURES, REGION_FEATURES, WITH_PATTERNS
from chromaseg.targets.layers import Layer
from chromaseg.targets.scorer import Scorer
from chromaseg.targets.shape import INPUTS, LEVELS, ShapePrior
from chromaseg.targets.target import Report, Target

SUFFIX = ".target"
FORMAT, VERSION = "chromaseg-target", 2
MAX_BYTES = 8_000_000
MAX_WIDTH, _MAX_DEPTH, _MAX_WEIGHT = 256, 16, 1e4


def write_target(target: Target, path: Path) -> None:
    check_target_path(path)
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(serialize(target), mtime=0))


def check_target_path(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path}: a target file's name must end in {SUFFIX}")


def serialize(target: Target) -> bytes:
    prior = target.prior
    return json.dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "name": target.name,
            "direction": target.direction.tolist(),
            "region_scorer": _write_layers(target.region_scorer.layers, "float32"),
            "pixel_scorer": _write_layers(target.pixel_scorer.layers, "float32"),
            "shape": _write_layers(prior.layers, "float16")
            if isinstance(prior, ShapePrior)
            else None,
            "color": prior.rgb if isinstance(prior, ColorPrior) else None,
            "report": target.report and target.report._asdict(),
        }
    ).encode()


def read_target(path: Path) -> Target:
    try:
        with gzip.open(path) as file:
            text = file.read(MAX_BYTES + 1)
        _require(len(text) <= MAX_BYTES, f"it unpacks to more than {MAX_BYTES // 10**6} MB")
        fields = json.loads(text)
        _require(fields["format"] == FORMAT, "it is of another format")
        if fields["version"] > VERSION:
            raise InputError(
                f"{path}: this target is of format version {fields['version']}, "
                f"newer than {VERSION}; upgrade chromaseg to read it"
            )
        _require(fields["version"] in range(1, VERSION + 1), "its version is unknown")
        return _parse(fields)
    except InputError:
        raise
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"damaged, or not a target file ({error})"
        raise InputError(f"{path}: {reason}") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not a target file ({error})") from None


def _write_layers(layers: tuple[Layer, ...], kind: str) -> list[dict[str, Any]]:
    return [layer.to_json(kind) for layer in layers]


def _parse(fields: dict[str, Any]) -> Target:
    _require(isinstance(fields["name"], str), "its name is not text")
    prior: ShapePrior | ColorPrior | None = None
    if fields["shape"] is not None:
        prior = _parse_shape_prior(fields["shape"])
    elif fields["color"] is not None:
        red, green, blue = bytes(list(fields["color"]))
        prior = ColorPrior((red, green, blue))
    report = fields["report"]
    if report is not None:
        report = Report(int(report["images"]), float(report["f1"]), float(report["cover_error"]))
    inputs = fields["region_scorer"][0]["shape"][1]
    _require(
        inputs in (sum(REGION_FEATURES.values()), sum(WITH_PATTERNS.values())), "unknown features"
    )
    return Target(
        fields["name"],
        _bounded(np.array(fields["direction"], float).reshape(3)),
        Scorer(_read_layers(fields["region_scorer"], inputs, 1)),
        Scorer(_read_layers(fields["pixel_scorer"], sum(PIXEL_FEATURES.values()), 1)),
        prior,
        report,
    )


def _parse_shape_prior(entries: list[dict[str, Any]]) -> ShapePrior:
    layers = _read_layers(entries, INPUTS, 4, (3, 3))
    widths = [len(layer.biases) for layer in layers]
    fits = len(widths) == 3 * LEVELS + 2 and not any(width % 4 for width in widths)
    _require(fits and widths[: 2 * LEVELS : 2] == widths[-2 : -2 - LEVELS : -1], "not a U-Net")
    return ShapePrior(layers)


def _read_layers(
    entries: list[dict[str, Any]], inputs: int, outputs: int, window: tuple[int, ...] = ()
) -> tuple[Layer, ...]:
    """Kernels do not check their indices, so every shape is checked here."""
    _require(0 < len(entries) <= _MAX_DEPTH, "too many layers, or none")
    layers = tuple(map(Layer.from_json, entries))
    for weights, biases in layers:
        shape = (len(_bounded(biases)), inputs, *window)
        _require(_bounded(weights).shape == shape and 0 < shape[0] <= MAX_WIDTH, "a layer misfits")
        inputs = len(biases)
    _require(inputs == outputs, "a last layer misfits")
    return layers


def _bounded(values: np.ndarray) -> np.ndarray:
    _require(bool((np.abs(values) <= _MAX_WEIGHT).all()), "a number is out of range")
    return values


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
