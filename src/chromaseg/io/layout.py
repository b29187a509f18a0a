"""The names in an output folder."""

from pathlib import Path

JOURNAL = ".chromaseg-journal"
EDITED = "edited"  # Outputs that someone has changed move here before they are made again.
# Each kind of output has a subfolder of this name, and files with this suffix.
SUFFIXES = {
    "masks": ".png",
    "overlays": ".jpg",
    "cutouts": ".png",
    "probabilities": ".png",
    "thumbnails": ".jpg",
    "labels": ".png",
    "pictures": ".png",
    "tables": ".csv",
}
TRACE, MASK_VIDEO, MASK_FRAMES, OVERLAY = "trace.csv", "mask.mkv", "mask-frames", "overlay.mp4"


def holds_outputs(folder: Path) -> bool:
    """Whether a batch or a trace wrote this subfolder. `EDITED` itself may be the user's own."""
    if folder.name == MASK_FRAMES:
        return (folder.parent / TRACE).exists()
    owners = folder.parents[: 2 if folder.parent.name == EDITED else 1]
    return folder.name in SUFFIXES and any((owner / JOURNAL).exists() for owner in owners)
