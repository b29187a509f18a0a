"""Pairs image files with their mask files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike, as_path
from chromaseg.io.search import find_images, folded, stem_of

_WORD = r"(?:mask|gt|groundtruth|ground_truth|truth|label|lab|seg|segmentation|ann|annotation)s?"
_AFFIX = re.compile(rf"[-_. ]{_WORD}$|(?<![^/]){_WORD}[-_. ](?=[^/]+$)")


class MaskFolder:
    """The masks in a folder, by the names of their images."""

    def __init__(self, folder: PathLike, skip: Iterable[Path] = ()) -> None:
        self.root, self.names = find_images(folder, skip)
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._affixed: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            stem = folded(stem_of(name))
            self._exact[stem].append(name)
            self._affixed[_AFFIX.sub("", stem)].append(name)

    def matches(self, image: str) -> list[str]:
        """For a.jpg: a.jpg.png if there is one, else a.png, else a_mask.png and the like."""
        keys = folded(image), folded(stem_of(image))
        found = (index[k] for index in (self._exact, self._affixed) for k in keys if k in index)
        return next(found, [])

    def find(self, image: str) -> Path:
        """The one mask of an image, whose name is relative to its own folder, with slashes."""
        matches = self.matches(image)
        if len(matches) != 1:
            raise InputError(f"{image} has {' and '.join(matches) or 'no mask'}")
        return self.root / matches[0]

    def find_by_path(self, image: Path) -> Path:
        """The mask whose name agrees with the longest end of the image's path."""
        parts = image.absolute().parts
        ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return self.find(next(filter(self.matches, ends), image.name))


def pair_files(images: PathLike, masks: PathLike) -> list[tuple[Path, Path]]:
    """Match two files, or the files of two folders by name."""
    images, masks = as_path(images), as_path(masks)
    if images.is_file() and masks.is_file():
        return [(images, masks)]
    for folder in (images, masks):
        if not folder.exists():
            raise InputError(f"{folder}: no such file or folder")
    if images.samefile(masks):
        raise InputError(f"{images}: images and masks must be in separate folders")
    root, names = find_images(images, skip=[masks])
    found = MaskFolder(masks, skip=[images])

    pairs, problems, unused = [], [], set(found.names)
    for name in names:
        matches = found.matches(name)
        try:
            pairs.append((root / name, found.find(name)))
            if matches[0] not in unused:
                problems.append(f"{name} shares {matches[0]} with another image")
        except InputError as error:
            problems.append(str(error))
        unused -= set(matches)
    problems += [f"the mask {name} has no image" for name in sorted(unused)]
    if problems:
        more = f"; and {len(problems) - 10} more" if len(problems) > 10 else ""
        raise InputError(
            f"images and masks do not pair up by name, as a.jpg does with a.png or a_mask.png: "
            f"{'; '.join(problems[:10])}{more}"
        )
    return pairs
