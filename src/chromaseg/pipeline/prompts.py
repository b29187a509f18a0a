"""Finds the one thing that a box, some clicks or an earlier mask points at.

As in interactive segmentation, the prompt is drawn into a guidance plane, the hint. A U-Net that
was trained on objects of every kind takes it with the image, and its output is the prior.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.errors import InputError
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.filters import box_blur, downsample, sigmoid, upsample
from chromaseg.imaging.geometry import Box, parse_box, parse_points
from chromaseg.imaging.resizing import resize, shrunk_shape
from chromaseg.nn.inputs import input_planes
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.adaptation import color_log_ratio
from chromaseg.pipeline.inference import classify
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.proposals import Proposal, predicted_f1, ranking_features, windows_around
from chromaseg.pipeline.working_image import analyze, working_shape
from chromaseg.targets.catalog import load_builtin

Points = Sequence[Sequence[float]] | np.ndarray

CONTEXT = 0.2  # The margin around a box, as a share of its size.
MAX_POINTS = 200
_WHOLE = 0.9  # Of the image. A larger box is taken as the whole frame.
_SMALL, _DISTINCT = 0.025, 40  # A share of the image's side, and levels of difference.
_REFUSED = 0.4  # What a proposal loses in predicted F1 for holding any of `not_points`.
_GROUND = 0.01  # The least share of the image, beyond a proposal's window, that is a ground.
_SLACK = 0.1  # Between a thing and the box that a user draws, as a share of its size.
_PROPOSAL_SIDE = 640  # Large windows are cut from a copy of this size.
_SAME = 8  # Levels of difference that noise explains.
_REACH = 60  # The width of the window, as a difference in color.
_CLICK_RADIUS = 2.5  # In pixels of the hint, which is half of `prompt_side` wide.


@dataclass(frozen=True, eq=False)
class Prompt:
    box: Box | None
    points: np.ndarray  # Rows of x and y.
    not_points: np.ndarray

    @classmethod
    def parse(cls, shape: tuple[int, ...], box: Any, points: Any, not_points: Any) -> "Prompt":
        box = None if box is None else parse_box(box, shape)
        points, not_points = parse_points(points, shape), parse_points(not_points, shape)
        if box is None and not len(points):
            raise InputError("a prompt needs a box, or at least one point on the thing")
        if len(points) + len(not_points) > MAX_POINTS:
            raise InputError(
                f"a prompt takes at most {MAX_POINTS} points; teach from a mask instead"
            )
        if box and ((points < box[:2]) | (points >= box[2:])).any():
            raise InputError(f"a point on the thing lies outside its box {tuple(box)}")
        if (points[:, None] == not_points).all(axis=2).any():
            raise InputError("the same point is given as on the thing and as not on it")
        return cls(box, points, not_points)

    def predict(self, rgb: Bytes, opaque: Bools | None) -> Prediction:
        if self.box and math.prod(self.box.shape) > _WHOLE * rgb[..., 0].size:
            return replace(self, box=None if len(self.points) else _salient_box(rgb))._predict(
                rgb, opaque
            )
        return self._predict(rgb, opaque)

    def _predict(self, rgb: Bytes, opaque: Bools | None) -> Prediction:
        boxed, window = (self, window_around(self.box, rgb.shape)) if self.box else self._scope(rgb)
        target, side = load_builtin("object"), 2 * prompt_side()
        image = analyze(rgb[window.slices], target.config, window.of(opaque), (side, side))
        prior = upsample(boxed._logits(image.tree.rgb, window)[None])[0]
        prediction = classify(window, image, prior, target)
        probability = prediction.probability
        if self.box:
            probability = _at_best_threshold(probability)
        else:
            if boxed.box:  # The classifiers must not lose the proposal that was chosen.
                probability = (probability + sigmoid(prior)) / 2
            probability = np.maximum(probability, self._same_color(image.rgb, window))
        if len(self.not_points):
            probability = probability * self._allowed(prediction, rgb)
        if not self.box:
            probability = probability * self._clicked_parts(probability > 0.1, window)
        return replace(prediction, probability=probability)

    def enforce(self, mask: Bools, valid: Bools | None) -> None:
        """Make the full-size mask obey the prompt to the pixel."""
        if self.box:
            mask &= self.box.mask(mask.shape)
        mask[self.points[:, 1], self.points[:, 0]] = True
        mask[self.not_points[:, 1], self.not_points[:, 0]] = False
        if valid is not None:
            mask &= valid

    def hint(self, window: Box, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """The plane that shows the prompt, and the weights of its foreground seeds."""
        ys = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5) / shape[0]
        xs = (np.arange(shape[1], dtype=np.float32) + 0.5) / shape[1]
        hint = np.zeros(shape, np.float32)
        if self.box:
            (x0, y0), (x1, y1) = _relative(np.reshape(self.box, (2, 2)), window)
            hint[(x0 <= xs) & (xs < x1) & (y0 <= ys) & (ys < y1)] = 1
        seeds = hint.copy()
        for sign, points in ((1, self.points), (-1, self.not_points)):
            near = np.zeros(shape, np.float32)
            for x, y in _relative(points + 0.5, window):
                squared = ((xs - x) * shape[1]) ** 2 + ((ys - y) * shape[0]) ** 2
                near = np.maximum(near, np.exp(-squared / (2 * _CLICK_RADIUS**2)))
            hint += 2.5 * sign * near
            seeds += sign * near ** (12 if sign > 0 else 1)
        return hint, seeds.clip(0, 1)

    def _logits(self, rgb: Bytes, window: Box) -> Floats:
        hint, seeds = self.hint(window, (rgb.shape[0] // 2, rgb.shape[1] // 2))
        return object_logits(rgb, hint, color_log_ratio(rgb, seeds))

    def _allowed(self, prediction: Prediction, rgb: Bytes) -> Bools:
        """The pixels that are nearer to the thing than to any `not_points`, in color and place."""
        ys, xs = np.indices(prediction.probability.shape) / len(prediction.probability)
        pixels = np.dstack([prediction.rgb, _REACH * xs, _REACH * ys]).astype(np.float32)

        def clicked(points: np.ndarray) -> np.ndarray:
            around = (rgb[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] for x, y in points)
            colors = [patch.mean(axis=(0, 1)) for patch in around]
            return np.hstack([colors, _REACH * _relative(points, prediction.window)])

        def distance(references: np.ndarray) -> np.ndarray:
            return reduce(np.minimum, (np.square(pixels - one).sum(axis=2) for one in references))

        typical = np.average(pixels, axis=(0, 1), weights=prediction.probability + 1e-6)
        thing = clicked(self.points) if len(self.points) else typical[None]
        allowed: Bools = distance(thing) < distance(clicked(self.not_points))
        return allowed

    def proposals(self, rgb: Bytes) -> tuple[list[Proposal], Floats]:
        """Masks for the clicks at many scales, and their `ranking_features`."""
        small, side = resize(rgb, shrunk_shape(rgb.shape, _PROPOSAL_SIDE**2)), prompt_side()

        def propose(prompt: Prompt, window: Box) -> Proposal:
            reduced = window.scaled(rgb.shape, small.shape)
            source = small[reduced.slices] if min(reduced.shape) > side else rgb[window.slices]
            patch = resize(source, (side, side))
            logits = prompt._logits(patch, window)
            mask = self._clicked_parts(logits > 0, window)
            box = (Box.around(mask) or Box.whole(mask.shape)).scaled(mask.shape, window.shape)
            return Proposal(window, patch, logits, mask, box.moved(*window[:2]))

        pairs = []
        for window in windows_around(self.points, rgb.shape):
            first = propose(self, window)
            boxed = self._boxed(first.box, rgb.shape)
            pairs.append((first, propose(boxed, window_around(cast(Box, boxed.box), rgb.shape))))
        return [x for _, x in pairs], ranking_features(pairs, self.points[0], rgb.shape)

    def _boxed(self, box: Box, shape: tuple[int, ...]) -> "Prompt":
        """With a box around this one, as a user would draw it."""
        height, width = box.shape
        return replace(self, box=box.grown(_SLACK * width + 1, _SLACK * height + 1, shape))

    def _scope(self, rgb: Bytes) -> tuple["Prompt", Box]:
        """The prompt to segment by, and its window. A plain ground reaches beyond any proposal."""
        boxed = self._boxed(self._extent(rgb), rgb.shape)
        window = window_around(cast(Box, boxed.box), rgb.shape)
        small = resize(rgb, working_shape(rgb.shape, 160))
        plain = self._same_color(small, Box.whole(rgb.shape))
        outside = plain & ~window.scaled(rgb.shape, plain.shape).mask(plain.shape)
        # A thing that the small copy blurs away must not be taken for its surroundings.
        x, y = self.points[0]
        is_seen = np.abs(small[plain].mean(axis=0) - rgb[y, x]).max() <= _SAME
        if is_seen and outside.mean() > _GROUND:
            box = cast(Box, Box.around(plain)).scaled(plain.shape, rgb.shape)
            return self, window_around(box, rgb.shape)
        return boxed, window

    def _extent(self, rgb: Bytes) -> Box:
        """The box of the best proposal."""
        proposals, features = self.proposals(rgb)
        scores = predicted_f1(features)
        if near := self._isolating_box(rgb):
            scores -= [max(one.box.shape) > 2 * max(near.shape) for one in proposals]
        for index, proposal in enumerate(proposals):
            spots = (_relative(self.not_points + 0.5, proposal.window) * len(proposal.mask)) // 1
            xs, ys = spots[((spots >= 0) & (spots < len(proposal.mask))).all(axis=1)].astype(int).T
            scores[index] -= _REFUSED * proposal.mask[ys, xs].any()
        return proposals[scores.argmax()].box

    def _isolating_box(self, rgb: Bytes) -> Box | None:
        """A small box whose rim is all unlike the click. Large windows blur such a thing away."""
        x, y = self.points[0].tolist()
        reach = _SMALL * rgb[..., 0].size ** 0.5
        near = Box(x, y, x + 1, y + 1).grown(reach, reach, rgb.shape)
        if len(self.points) > 1 or reach < 4:
            return None
        unlike = np.abs(rgb[near.slices].astype(np.int16) - rgb[y, x]).max(axis=2)
        rim = np.concatenate([unlike[0], unlike[-1], unlike[:, 0], unlike[:, -1]])
        return near if rim.min() >= _DISTINCT else None

    def _same_color(self, rgb: Bytes, window: Box) -> Bools:
        """A flood fill from each click, over pixels of its color."""
        planes = rgb.transpose(2, 0, 1).astype(np.int16, order="C")
        colors = planes[:, *self._spots(window, rgb.shape)].T[..., None, None]
        same = reduce(np.logical_or, (np.abs(planes - one).max(axis=0) <= _SAME for one in colors))
        return self._clicked_parts(same, window)

    def _spots(self, window: Box, shape: tuple[int, ...]) -> np.ndarray:
        """The rows and the columns of the clicks, in a plane of that shape over the window."""
        return (_relative(self.points + 0.5, window)[:, ::-1] * shape[:2]).astype(int).T

    def _clicked_parts(self, mask: Bools, window: Box) -> Bools:
        ys, xs = self._spots(window, mask.shape)
        mask[ys, xs] = True
        components = mask_components(mask)
        return np.isin(components, components[ys, xs])


def prompt_side() -> int:
    return load_builtin("object").config.prompt_side


def window_around(box: Box, shape: tuple[int, ...]) -> Box:
    height, width = box.shape
    return box.grown(CONTEXT * width + 2, CONTEXT * height + 2, shape)


def hint_from_mask(probability: Floats) -> Floats:
    """The hint for a mask that is roughly right. Unlike a box's, it is negative outside."""
    return downsample(probability[None])[0] * np.float32(2) - np.float32(1)


def object_planes(rgb: Bytes, hint: Floats, contrast: Floats) -> Floats:
    """The object U-Net's input. `contrast` says how typical of the thing each color is."""
    planes = input_planes(rgb)
    planes[:6] -= planes[:6].mean(axis=(1, 2), keepdims=True)
    planes[:6] /= 0.3 + planes[:6].std()  # Contrast normalization, for faint things.
    planes[6], planes[7] = hint, downsample(contrast[None])[0] / 2
    return planes


def object_logits(rgb: Bytes, hint: Floats, contrast: Floats) -> Floats:
    return cast(UNet, load_builtin("object").prior).logits(object_planes(rgb, hint, contrast))


def _salient_box(rgb: Bytes) -> Box:
    """For a box that leaves no background outside: the largest patch of colors that the frame's rim
    lacks. This is the boundary prior of salient object detection."""
    small = resize(rgb, working_shape(rgb.shape, 256))
    shape = small.shape[:2]
    inner = Box.whole(shape).grown(-8, -8, shape)
    rim = (~inner.mask(shape)[::2, ::2]).astype(np.float32)
    salient = box_blur(sigmoid(-2 * color_log_ratio(small, rim) - 3)[None], 1)[0] > 0.5
    parts = mask_components(salient)
    largest = np.bincount(parts[salient], minlength=1).argmax()
    box = Box.around(salient & (parts == largest)) or inner
    height, width = box.shape
    return box.grown(0.1 * width + 1, 0.1 * height + 1, shape).scaled(shape, rgb.shape)


def _at_best_threshold(probability: Floats) -> Floats:
    """Shift the odds so that the threshold with the best expected F1 becomes one half.

    That threshold is half of that F1. It never gives an empty mask, as a box always holds a thing.
    """
    sample, best = probability[::4, ::4], 0.5
    for _ in range(3):
        marked = sample[sample > min(best, sample.max() / 2)]
        best = float(marked.sum() / (sample.sum() + len(marked) + 1e-6))
    odds = probability * np.float32((1 - best) / max(best, 0.02))
    return odds / (odds + 1 - probability)


def _relative(points: np.ndarray, window: Box) -> Floats:
    return np.divide(points - window[:2], window.shape[::-1], dtype=np.float32)
