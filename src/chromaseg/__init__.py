"""Find everything of one kind of color in a photo or video, whatever the light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chromaseg.batch.evaluate import evaluate as evaluate
    from chromaseg.batch.regions import regions_files as regions_files
    from chromaseg.batch.segment import segment_files as segment_files
    from chromaseg.batch.video import trace_video as trace_video
    from chromaseg.errors import InputError as InputError
    from chromaseg.explanation.explain import explain as explain
    from chromaseg.region_merging.regions import Regions as Regions
    from chromaseg.region_merging.regions import regions as regions
    from chromaseg.result import Result as Result
    from chromaseg.segmentation import segment as segment
    from chromaseg.targets.target import Target as Target
    from chromaseg.teaching.swatches import teach_colors as teach_colors
    from chromaseg.teaching.teach import teach as teach
    from chromaseg.tracking.tracker import Tracker as Tracker
    from chromaseg.tree.settings import TreeSettings as TreeSettings

__version__ = "0.4.0"

# Each name is imported when it is first used, so that `chromaseg --help` does not load Numba.
_MODULES = {
    "InputError": "errors",
    "Regions": "region_merging.regions",
    "Result": "result",
    "Target": "targets.target",
    "Tracker": "tracking.tracker",
    "TreeSettings": "tree.settings",
    "evaluate": "batch.evaluate",
    "explain": "explanation.explain",
    "regions": "region_merging.regions",
    "regions_files": "batch.regions",
    "segment": "segmentation",
    "segment_files": "batch.segment",
    "teach": "teaching.teach",
    "teach_colors": "teaching.swatches",
    "trace_video": "batch.video",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'chromaseg' has no attribute {name!r}")
    return getattr(import_module(f"chromaseg.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
