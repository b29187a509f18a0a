"""The named classes of a target."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from chromaseg.errors import InputError

MAX_CLASSES = 32


def check_classes(classes: Any) -> dict[str, int | str]:
    """A copy, with each mask value as a plain int or a color's text."""
    if not (isinstance(classes, Mapping) and 2 <= len(classes) <= MAX_CLASSES):
        raise InputError(
            f"classes must map 2 to {MAX_CLASSES} names to mask values or colors, the background "
            'first, such as {"soil": 0, "crop": 1}'
        )
    checked: dict[str, int | str] = {}
    for name, value in classes.items():
        if not (isinstance(name, str) and name):
            raise InputError(f"a class's name must be text, not {name!r}")
        if isinstance(value, tuple | list) and len(value) == 3:
            value = "rgb({}, {}, {})".format(*value)
        if not isinstance(value, Integral | str):
            raise InputError(f"the class {name} needs a whole number or a color, not {value!r}")
        if value in checked.values():
            raise InputError(f"two classes have the mask value {value!r}")
        checked[name] = value if isinstance(value, str) else int(value)
    return checked
