"""Find everything of one kind of color in a photo or video, whatever the light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chromaseg.batch.evaluation import evaluate as evaluate
    from chromaseg.batch.partitioning import regions_files as regions_files
    from chromaseg.batch.segmenting import segment_files as segment_files
    from chromaseg.errors import InputError as InputError
    from chromaseg.explanation import explain as explain
    from chromaseg.footage import trace_video as trace_video
    from chromaseg.partition import Regions as Regions
    from chromaseg.partition import regions as regions
    from chromaseg.results import Result as Result
    from chromaseg.segmentation import segment as segment
    from chromaseg.targets.target import Target as Target
    from chromaseg.teaching import teach as teach
    from chromaseg.tracking import Tracker as Tracker
    from chromaseg.tree.settings import TreeSettings as TreeSettings

__version__ = "0.3.0"

# Each name is imported when it is first used, so that `chromaseg --help` does not load Numba.
_MODULES = {
    "InputError": "errors",
    "Regions": "partition",
    "Result": "results",
    "Target": "targets.target",
    "Tracker": "tracking",
    "TreeSettings": "tree.settings",
    "evaluate": "batch.evaluation",
    "explain": "explanation",
    "regions": "partition",
    "regions_files": "batch.partitioning",
    "segment": "segmentation",
    "segment_files": "batch.segmenting",
    "teach": "teaching",
    "trace_video": "footage",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'chromaseg' has no attribute {name!r}")
    return getattr(import_module(f"chromaseg.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
