"""The names in an output folder."""

JOURNAL = ".chromaseg-journal"
EDITED = "edited"  # Outputs that someone has changed move here before they are made again.
RESULTS, SETTINGS, COCO, REPORT = "results.csv", "settings.json", "coco.json", "report.html"
OBJECTS, ZONES = "objects.csv", "zones.csv"
YOLO, YOLO_IMAGES, YOLO_LABELS = "yolo/data.yaml", "yolo/images/train", "yolo/labels/train"
TILES = ".chromaseg-tiles"  # Those of a mosaic that is not finished.
TRACE, MASK_VIDEO, MASK_FRAMES, OVERLAY = "trace.csv", "mask.mkv", "mask-frames", "overlay.mp4"
# Each output has a subfolder of this name, and files with this suffix. A map's mask is .tif.
SUFFIXES = {
    "masks": ".png",
    "overlays": ".jpg",
    "cutouts": ".png",
    "soft-cutouts": ".png",
    "probabilities": ".png",
    "thumbnails": ".jpg",
    "previews": ".jpg",
    "tints": ".png",
    "outlines": ".geojson",
    YOLO_IMAGES: ".jpg",
    YOLO_LABELS: ".txt",
    "labels": ".png",
    "pictures": ".png",
    "tables": ".csv",
}
