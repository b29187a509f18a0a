"""Reads when a photo was taken."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

from chromaseg.io.decoding import is_heif, is_tiff

_TAGS = (
    (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
)


def capture_time(path: Path) -> str | None:
    """EXIF's time of capture in ISO 8601, with its offset from UTC if the camera stored one."""
    with suppress(Exception):  # Damaged metadata fails no photo.
        tags = _read_tags(path)
        for time_tag, offset_tag in _TAGS:
            with suppress(KeyError, TypeError, ValueError):
                year, month, day, hour, minute, second = map(
                    int, re.findall(r"\d+", tags[time_tag])[:6]
                )
                offset = re.match(r"[+-]\d\d:\d\d", str(tags.get(offset_tag)))
                time = datetime(year, month, day, hour, minute, second)
                return time.isoformat() + (offset[0] if offset else "")
    return None


def _read_tags(path: Path) -> dict[int, str]:
    with path.open("rb") as file:
        header, exif = file.read(12), Image.Exif()
        file.seek(0)
        if is_heif(header):
            from pillow_heif import open_heif

            exif.load(open_heif(file).info["exif"])
        elif is_tiff(header):  # Pillow refuses to open many, and warns about large ones.
            exif.load_from_fp(file)
        else:
            exif = Image.Image.getexif(Image.open(file))  # PNG's own method decodes the pixels.
        return {**exif, **exif.get_ifd(IFD.Exif)}
