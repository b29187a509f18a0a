"""Pairs image files with their mask files."""

from collections import defaultdict
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike, as_path
from chromaseg.io.search import find_images, stem_of


def pair_files(images: PathLike, masks: PathLike) -> list[tuple[Path, Path]]:
    """Match two files, or the files of two folders by their path without its suffix."""
    images, masks = as_path(images), as_path(masks)
    if images.is_file() and masks.is_file():
        return [(images, masks)]
    for folder in (images, masks):
        if not folder.exists():
            raise InputError(f"{folder}: no such file or folder")
    if images.samefile(masks):
        raise InputError(f"{images}: images and masks must be in separate folders")
    image_root, image_names = find_images(images, skip=[masks])
    mask_root, mask_names = find_images(masks, skip=[images])
    by_stem = defaultdict(list)
    for name in mask_names:
        by_stem[stem_of(name).casefold()].append(name)

    pairs, problems, unused = [], [], set(mask_names)
    for name in image_names:  # The mask of a.jpg is a.jpg.png if there is one, else a.png.
        matches = by_stem.get(name.casefold()) or by_stem.get(stem_of(name).casefold(), [])
        if len(matches) != 1:
            problems.append(f"{name} has {' and '.join(matches) or 'no mask'}")
        elif matches[0] not in unused:
            problems.append(f"{name} shares {matches[0]} with another image")
        else:
            pairs.append((image_root / name, mask_root / matches[0]))
        unused -= set(matches)
    problems += [f"the mask {name} has no image" for name in sorted(unused)]
    if problems:
        more = f"; and {len(problems) - 10} more" if len(problems) > 10 else ""
        raise InputError(
            f"images and masks do not pair up by name, as a.jpg does with a.png: "
            f"{'; '.join(problems[:10])}{more}"
        )
    return pairs
