"""Superpixels: the connected components of a color tree's leaves, at full size."""

import numpy as np

from chromaseg.arrays import Bools, Bytes, Doubles, Floats, Ints
from chromaseg.imaging.components import Components
from chromaseg.kernels.jit import kernel
from chromaseg.tree.division import ColorTree

MOMENTS = 12  # The count, the sums of x and y, of the three channels, and of their six products.
_SWITCH_COST = np.float32(400)  # In squared levels: the cost of leaving the nearest label.


def upsample_labels(tree: ColorTree, rgb: Bytes, valid: Bools | None) -> Ints:
    """(H, W): of the leaves in each pixel's 3×3 neighborhood, the nearest in mean color."""
    # A valid pixel may lie where the tree has none, and gets a label of its own there.
    leaves = [*tree.leaves, tree.root]
    labels = np.pad(tree.labels() % len(leaves), 1, "edge")
    full = _upsample_labels(
        labels, np.array([leaf.gaussian.mean for leaf in leaves], np.float32), rgb
    )
    if valid is not None:
        full[~valid] = -1
    return full


def merge_small_components(labels: Ints, rgb: Bytes, smallest: int) -> Ints:
    """Connected components from 0 on; those under `smallest` pixels merge into a neighbor."""
    runs = Components.of(labels)
    components, sizes = runs.image(), runs.sizes()
    while True:  # Each round at least halves the number of small ones.
        before, sizes = len(sizes), _merge_small(components, rgb, sizes, smallest)
        if len(sizes) == before or sizes.min() >= smallest:
            return components


@kernel
def _upsample_labels(padded: Ints, colors: Floats, rgb: Bytes) -> Ints:
    height, width, _ = rgb.shape
    rows, columns = padded.shape[0] - 2, padded.shape[1] - 2
    result = np.empty((height, width), np.int32)
    choices = np.empty(9, np.int32)
    for i in range(rows):
        for j in range(columns):
            choices[0], count = padded[i + 1, j + 1], 1
            for k in range(9):
                label, is_new = padded[i + k // 3, j + k % 3], True
                for seen in range(count):
                    is_new &= choices[seen] != label
                if is_new:
                    choices[count] = label
                    count += 1
            for y in range(i * height // rows, (i + 1) * height // rows):
                for x in range(j * width // columns, (j + 1) * width // columns):
                    least, best = np.float32(np.inf), choices[0]
                    for k in range(count if count > 1 else 0):
                        cost = _SWITCH_COST if k else np.float32(0)
                        for c in range(3):
                            step = np.float32(rgb[y, x, c]) - colors[choices[k], c]
                            cost += step * step
                        if cost < least:
                            least, best = cost, choices[k]
                    result[y, x] = best
    return result


@kernel
def _merge_small(components: Ints, rgb: Bytes, sizes: Ints, smallest: int) -> Ints:
    """Merge each small component across its weakest color step, and return the new sizes."""
    height, width = components.shape
    count = len(sizes)
    partners, least = np.empty(count, np.int32), np.empty(count, np.int32)
    numbers = np.empty(count + 1, np.int32)
    for component in range(count):
        partners[component], numbers[component], least[component] = component, component, 1 << 20
    for y in range(height):
        for x in range(width):
            own = components[y, x]
            if own >= 0 and sizes[own] < smallest:
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= v < height and 0 <= u < width and own != components[v, u] >= 0:
                        cost = np.int64(0)
                        for c in range(3):
                            cost += abs(np.int64(rgb[y, x, c]) - np.int64(rgb[v, u, c]))
                        if cost < least[own]:
                            partners[own], least[own] = components[v, u], cost

    for component in range(count):  # Union-find, in which the lower number is the parent.
        own, other = component, partners[component]
        while numbers[own] != own:
            own = numbers[own]
        while numbers[other] != other:
            other = numbers[other]
        numbers[max(own, other)] = numbers[component] = min(own, other)
    merged, kept = np.zeros(count, np.int32), 0
    for component in range(count):
        is_root = numbers[component] == component
        numbers[component] = kept if is_root else numbers[numbers[component]]
        kept += is_root
        merged[numbers[component]] += sizes[component]
    numbers[-1] = -1
    for y in range(height):
        for x in range(width):
            components[y, x] = numbers[components[y, x]]
    return merged[:kept]


@kernel
def region_moments(labels: Ints, rgb: Bytes, count: int) -> tuple[Doubles, Ints]:
    """Each label's moments, and its bounding box."""
    moments = np.zeros((count, MOMENTS))
    boxes = np.zeros((count, 4), np.int32)
    height, width = labels.shape
    for y in range(height):
        x = 0
        while x < width:  # One run of equal labels at a time.
            start, label = x, labels[y, x]
            r = g = b = rr = rg = rb = gg = gb = bb = np.int64(0)
            while x < width and labels[y, x] == label:
                red, green, blue = (
                    np.int64(rgb[y, x, 0]),
                    np.int64(rgb[y, x, 1]),
                    np.int64(rgb[y, x, 2]),
                )
                r, g, b = r + red, g + green, b + blue
                rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                x += 1
            if label >= 0:
                box, n = boxes[label], x - start
                if moments[label, 0] == 0:
                    box[0], box[1] = start, y
                box[0], box[2], box[3] = min(box[0], start), max(box[2], x), y + 1
                for i, value in enumerate(
                    (n, n * (start + x - 1) // 2, n * y, r, g, b, rr, rg, rb, gg, gb, bb)
                ):
                    moments[label, i] += value
    return moments, boxes


@kernel
def borders(superpixels: Ints, contours: Floats, count: int) -> tuple[Ints, Doubles]:
    """The adjacent pairs, and each border's length and summed contour probability."""
    height, width = superpixels.shape
    rows, columns = contours.shape
    limit = 3 * count + 1  # A planar graph has no more edges.
    pairs, sums = np.empty((limit, 2), np.int32), np.zeros((limit, 2))
    latest = np.full(count, -1, np.int32)  # Adjacency lists, linked, of lower-numbered neighbors.
    previous = np.empty(limit, np.int32)
    used = 0
    for y in range(height):
        for x in range(width):
            own = superpixels[y, x]
            for other in (
                superpixels[y, min(x + 1, width - 1)],
                superpixels[min(y + 1, height - 1), x],
            ):
                if other != own and min(own, other) >= 0:
                    low, high = min(own, other), max(own, other)
                    border = latest[high]
                    while border >= 0 and pairs[border, 0] != low:
                        border = previous[border]
                    if border < 0:
                        border, previous[used], latest[high] = used, latest[high], used
                        pairs[used, 0], pairs[used, 1] = low, high
                        used += 1
                    sums[border, 0] += 1
                    sums[border, 1] += contours[
                        (2 * y + 1) * rows // (2 * height), (2 * x + 1) * columns // (2 * width)
                    ]
    return pairs[:used], sums[:used]
