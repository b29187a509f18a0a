"""The weights of a network, and their form in JSON. See docs/target-format.md."""

import base64
import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chromaseg.arrays import Floats

WEIGHTS = Path(__file__).with_name("data")
_TYPES = {"float16": "<f2", "float32": "<f4"}


class Layer(NamedTuple):
    weights: Floats  # (outputs, inputs, ...)
    biases: Floats

    def to_json(self, kind: str) -> dict[str, Any]:
        weights, biases = (
            base64.b64encode(values.astype(_TYPES[kind]).tobytes()).decode() for values in self
        )
        return {"shape": self.weights.shape, "type": kind, "weights": weights, "biases": biases}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Layer":
        weights, biases = (
            np.frombuffer(base64.b64decode(entry[key]), _TYPES[entry["type"]]).astype(np.float32)
            for key in ("weights", "biases")
        )
        return cls(weights.reshape(entry["shape"]), biases)


def write_network(layers: Iterable[Layer], path: Path) -> None:
    """For a network that ships with the package, and is in no target's file."""
    text = json.dumps([layer.to_json("float16") for layer in layers])
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read_network(path: Path) -> tuple[Layer, ...]:
    return tuple(map(Layer.from_json, json.loads(gzip.decompress(path.read_bytes()))))
