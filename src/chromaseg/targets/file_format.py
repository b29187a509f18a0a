"""The target file: JSON in gzip, whose checksum shows damage. See docs/target-format.md."""

import gzip
import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.errors import InputError
from chromaseg.io.files import atomic
from chromaseg.nn.fpn import FPN, MAX_CORRECTIONS, layer_shapes
from chromaseg.nn.inputs import INPUTS
from chromaseg.nn.layers import Layer
from chromaseg.nn.mlp import MLP
from chromaseg.nn.rbf import FEATURES, RBFNetwork
from chromaseg.nn.unet import LEVELS, UNet
from chromaseg.targets.classes import check_classes
from chromaseg.targets.color_prior import ColorPrior
from chromaseg.targets.color_table import ColorTable
from chromaseg.targets.config import (
    REFINEMENT_FEATURES,
    CoarseToFine,
    ColorConfig,
    HeadConfig,
    PipelineConfig,
    ScanConfig,
    feature_count,
)
from chromaseg.targets.head import DESCRIPTOR_SIZE, Head, input_widths
from chromaseg.targets.presence import Presence
from chromaseg.targets.report import Report
from chromaseg.tree.settings import TreeSettings

SUFFIX = ".target"
FORMAT, VERSION = "chromaseg-target", 3
MAX_BYTES = 8_000_000
MAX_WIDTH, _MAX_DEPTH, _MAX_WEIGHT = 256, 16, 1e4
_SKIN_PRESENCE = (3, 0, -8)  # The skin of format 2 is absent below a peak of about 0.93.
_OPTIONAL = {
    "class_names": (),
    "members": (),
    **dict.fromkeys(("color_table", "presence", "head", "fpn", "refinement", "class_values")),
}
_CLASSIFIERS = {"region_classifier": "region_features", "pixel_classifier": "pixel_features"}

Attributes = dict[str, Any]  # Those of a `Target`.


def check_target_path(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path}: a target file's name must end in {SUFFIX}")


def write(target: Attributes, path: Path) -> None:
    check_target_path(path)
    if len(text := serialize(target)) > MAX_BYTES:
        raise InputError(f"{path}: this target is past a file's limit of {MAX_BYTES // 10**6} MB")
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(text, mtime=0))


def serialize(target: Attributes) -> bytes:
    return json.dumps({"format": FORMAT, "version": VERSION, **_fields(target)}).encode()


def _fields(target: Attributes) -> dict[str, Any]:
    prior, table, report = target["prior"], target["color_table"], target["report"]
    head = target["head"]
    return {
        "name": target["name"],
        "direction": target["direction"].tolist(),
        "config": asdict(target["config"]),
        **{
            key: target[key] and _write_layers(target[key].layers, "float32")
            for key in _CLASSIFIERS
        },
        "color_table": table and table.to_json(),
        "head": head and _write_head(head),
        "class_values": target["class_values"] and list(target["class_values"].values()),
        "refinement": target["refinement"]
        and _write_layers(target["refinement"].layers, "float32"),
        "presence": target["presence"],
        "unet": _write_layers(prior.layers, "float16") if isinstance(prior, UNet) else None,
        "fpn": _write_fpn(prior) if isinstance(prior, FPN) else None,
        "color": prior.rgb if isinstance(prior, ColorPrior) else None,
        "residual": target["residual"],
        "report": report and report.to_json(),
        "class_names": target["class_names"],
        "members": [_fields(vars(member)) for member in target["members"]],
    }


def read(path: Path) -> Attributes:
    try:
        with gzip.open(path) as file:
            text = file.read(MAX_BYTES + 1)
        _require(len(text) <= MAX_BYTES, f"it unpacks to more than {MAX_BYTES // 10**6} MB")
        fields = json.loads(text)
        _require(fields["format"] == FORMAT, "it is of another format")
        if (version := fields["version"]) in range(1, VERSION + 1):
            return _parse(fields if version == VERSION else _from_version_2(fields))
        _require(version > VERSION, "its version is unknown")
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"damaged, or not a target file ({error})"
        raise InputError(f"{path}: {reason}") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not a target file ({error})") from None
    raise InputError(
        f"{path}: this target is of format version {version}, "
        f"newer than {VERSION}; upgrade chromaseg to read it"
    )


def _from_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Migrate version 1 or 2, in which the first layer is the only record of the features."""
    config, weights = PipelineConfig(), Layer.from_json(fields["region_scorer"][0]).weights
    on_backbone = weights[:, feature_count(config.region_features) :]
    residual = bool(on_backbone.any(axis=1).mean() < 0.5)  # Only corrections use it.
    return fields | {
        "config": asdict(config.with_backbone() if on_backbone.size else config),
        "region_classifier": fields["region_scorer"],
        "pixel_classifier": fields["pixel_scorer"],
        "unet": fields["shape"],
        "presence": _SKIN_PRESENCE if residual and fields["shape"] else None,
        "residual": residual,
    }


def _parse(fields: dict[str, Any]) -> Attributes:
    fields = _OPTIONAL | fields
    _require(isinstance(fields["name"], str), "its name is not text")
    config = _parse_config(fields["config"])
    prior: FPN | UNet | ColorPrior | None = None
    if fields["fpn"] is not None:
        prior = _parse_fpn(fields["fpn"])
    elif fields["unet"] is not None:
        prior = _parse_unet(fields["unet"])
    elif fields["color"] is not None:
        red, green, blue = bytes(list(fields["color"]))
        prior = ColorPrior((red, green, blue))
    head, values = fields["head"], fields["class_values"]
    names, members = tuple(fields["class_names"]), tuple(map(_parse, fields["members"]))
    _require(all(isinstance(x, str) for x in names), "a class's name is not text")
    _require(not any(member["members"] for member in members), "a member has members")
    own = 1 if head is None else max(len(names) - 1, 1)
    count = sum(max(len(member["class_names"]) - 1, 1) for member in members) or own
    _require(
        len(set(names)) == len(names) == count + 1 or not (names or members),
        "its classes do not match its parts",
    )
    values = None if values is None else check_classes(dict(zip(names, values, strict=True)))
    table, presence = fields["color_table"], fields["presence"]
    refinement = fields["refinement"]
    is_network_alone = isinstance(prior, FPN) and fields["region_classifier"] is None
    classifiers = {
        key: MLP(_read_layers(fields[key], feature_count(getattr(config, features)), outputs=1))
        for key, features in _CLASSIFIERS.items()
        if table is None and head is None and not members and not is_network_alone
    }
    return {
        "name": fields["name"],
        "direction": _vector(fields["direction"]),
        "config": config,
        "color_table": None if table is None else ColorTable.from_json(table),
        **classifiers,
        "head": None if head is None else _parse_head(head, config, own + 1),
        "class_values": values,
        "presence": None if presence is None else Presence(*_vector(presence).tolist()),
        "prior": prior,
        "refinement": None
        if refinement is None
        else MLP(_read_layers(refinement, REFINEMENT_FEATURES, outputs=1)),
        "residual": bool(fields["residual"]),
        "class_names": names,
        "members": members,
        "report": None if fields["report"] is None else Report.from_json(fields["report"]),
    }


def _parse_config(fields: dict[str, Any]) -> PipelineConfig:
    nested: dict[str, Any] = {
        "tree": TreeSettings(**fields["tree"]),
        "color": ColorConfig(**fields["color"] | {"tree": TreeSettings(**fields["color"]["tree"])}),
        "head": HeadConfig(**fields.get("head", {})),
        "scan": ScanConfig(**fields.get("scan", {})),
        "coarse_to_fine": CoarseToFine(**fields["coarse_to_fine"]),
        **{features: tuple(fields[features]) for features in _CLASSIFIERS.values()},
    }
    return PipelineConfig(**fields | nested)


def _write_layers(layers: tuple[Layer, ...], kind: str) -> list[dict[str, Any]]:
    return [layer.to_json(kind) for layer in layers]


def _write_head(head: Head) -> dict[str, Any]:
    descriptors = Layer(head.descriptors, np.zeros(len(head.descriptors), np.float32))
    return {
        "layers": _write_layers((head.hidden, head.output), "float32"),
        "descriptors": descriptors.to_json("float32"),
    }


def _parse_head(fields: dict[str, Any], config: PipelineConfig, classes: int) -> Head:
    widths = input_widths(config)
    hidden, output = _read_layers(fields["layers"], sum(widths), outputs=classes - 1)
    entry = fields["descriptors"]
    (descriptors,) = _read_layers([entry], DESCRIPTOR_SIZE, outputs=entry["shape"][0])
    return Head(widths, hidden, output, descriptors.weights)


def _write_fpn(network: FPN) -> dict[str, Any]:
    return {
        "layers": _write_layers(network.layers, "float16"),
        "corrections": [
            {"centers": Layer(x.centers, x.offsets).to_json("float32"), "scales": x.scales.tolist()}
            for x in network.corrections
        ],
    }


def _parse_fpn(fields: dict[str, Any]) -> FPN:
    layers = tuple(Layer(*map(_bounded, Layer.from_json(x))) for x in fields["layers"])
    shapes = [(x.weights.shape, x.biases.shape) for x in layers]
    _require(shapes == [(shape, shape[:1]) for shape in layer_shapes()], "not an FPN")
    _require(len(fields["corrections"]) <= MAX_CORRECTIONS, "too many corrections")
    corrections = []
    for one in fields["corrections"]:
        ((centers, offsets),) = _read_layers([one["centers"]], FEATURES, one["centers"]["shape"][0])
        scales = _bounded(np.array(one["scales"], np.float32).reshape(FEATURES))
        corrections.append(RBFNetwork(centers, scales, offsets))
    return FPN(layers, tuple(corrections))


def _parse_unet(entries: list[dict[str, Any]]) -> UNet:
    layers = _read_layers(entries, INPUTS, outputs=4, window=(3, 3))
    widths = [len(layer.biases) for layer in layers]
    fits = len(widths) == 3 * LEVELS + 2 and not any(width % 4 for width in widths)
    _require(fits and widths[: 2 * LEVELS : 2] == widths[-2 : -2 - LEVELS : -1], "not a U-Net")
    return UNet(layers)


def _read_layers(
    entries: list[dict[str, Any]], inputs: int, outputs: int, window: tuple[int, ...] = ()
) -> tuple[Layer, ...]:
    """Kernels do not check their indices, so every shape is checked here."""
    _require(0 < len(entries) <= _MAX_DEPTH, "too many layers, or none")
    layers = tuple(map(Layer.from_json, entries))
    for weights, biases in layers:
        shape = (len(_bounded(biases)), inputs, *window)
        _require(
            _bounded(weights).shape == shape and 0 < shape[0] <= MAX_WIDTH,
            "a layer has the wrong shape",
        )
        inputs = len(biases)
    _require(inputs == outputs, "a last layer has the wrong shape")
    return layers


def _vector(values: Any) -> np.ndarray:
    return _bounded(np.array(values, float).reshape(3))


def _bounded(values: np.ndarray) -> np.ndarray:
    _require(bool((np.abs(values) <= _MAX_WEIGHT).all()), "a number is out of range")
    return values


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
