"""The names in a batch's output folder."""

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
