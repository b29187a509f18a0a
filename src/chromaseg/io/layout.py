"""The names in an output folder."""

JOURNAL = ".chromaseg-journal"
EDITED = "edited"  # Outputs that someone has changed move here before they are made again.
RESULTS, SETTINGS, COCO, REPORT = "results.csv", "settings.json", "coco.json", "report.html"
TRACE, MASK_VIDEO, MASK_FRAMES, OVERLAY = "trace.csv", "mask.mkv", "mask-frames", "overlay.mp4"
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
