"""The default method. A target runs the stages that it has the parts for."""

import math
from dataclasses import replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats, Picture
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize, resize_binary, resize_plane, subsample
from chromaseg.imaging.white_balance import white_balance_gains
from chromaseg.nn.fpn import FPN
from chromaseg.nn.inputs import input_planes
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.coarse_to_fine import coarse_to_fine, prepare_image
from chromaseg.pipeline.color_lookup import ColorLookup, defer_to_color, table_logits
from chromaseg.pipeline.confidence import agreement, expected_f1, naming_probability
from chromaseg.pipeline.features import pixel_features, region_features
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.refinement import refinement_features, without_weak_parts
from chromaseg.pipeline.small_targets import with_small_targets
from chromaseg.pipeline.taught import predict_with_head
from chromaseg.pipeline.working_image import WorkingImage, working_shape
from chromaseg.targets.color_table import ColorTable
from chromaseg.targets.target import Target
from chromaseg.tree.division import grow_tree


def predict(
    rgb: Bytes, opaque: Bools | None, target: Target, scene: Picture | None = None
) -> Prediction:
    """`scene` is a subsample of a mosaic that the image is a tile of."""
    if target.color_table:
        return _look_up_colors(rgb, opaque, target.color_table, target, scene)
    if target.head:
        prediction = predict_with_head(rgb, opaque, target.head, target.config)
        checked = target.report.f1 if target.report else 1
        return replace(prediction, reliability=min(prediction.reliability, checked))
    if isinstance(target.prior, FPN) and not target.classifiers:
        return _run_network(rgb, target.prior, target)
    return classify(*prepare_image(rgb, opaque, target.prior, target.config), target)


def classify(window: Box, image: WorkingImage, prior: Floats, target: Target) -> Prediction:
    """Classify the tree's regions, and then the pixels, in this window."""
    assert target.region_classifier and target.pixel_classifier
    regions = target.region_classifier.logits(region_features(image, prior))
    pixels = target.pixel_classifier.logits(pixel_features(image, prior, regions))
    return replace(
        _calibrated(window, image.rgb, pixels, prior if target.prior else None, target),
        tree=image.tree,
        regions=np.append(sigmoid(regions), np.float32(0))[image.regions],
    )


def _run_network(rgb: Bytes, network: FPN, target: Target) -> Prediction:
    """Coarse to fine. A large image that then seems nearly empty is scanned for small targets."""
    config, pixels = target.config, math.prod(rgb.shape[:2])
    passes = coarse_to_fine(rgb, network, config.coarse_to_fine)
    logits, coarse = passes.logits(passes.rgb.shape), resize_plane(passes.coarse, passes.rgb.shape)
    if target.refinement:
        refined = target.refinement.logits(refinement_features(rgb, passes.rgb, logits))
        refined = without_weak_parts(refined, config.min_peak)
        # Color must not undo a user's strokes.
        logits = (
            refined if passes.change is None else np.where(abs(passes.change) > 2, logits, refined)
        )
    prediction = _calibrated(passes.window, passes.rgb, logits, coarse, target)
    cover = np.mean(prediction.probability > 0.5) * math.prod(passes.window.shape) / pixels
    if pixels >= config.scan.min_side**2 and cover < config.scan.max_cover:
        return with_small_targets(prediction, rgb, network, config.scan)
    return prediction


def _calibrated(
    window: Box, rgb: Bytes, logits: Floats, prior: Floats | None, target: Target
) -> Prediction:
    """With the target's presence in the image weighed in, and the mask's reliability."""
    presence = target.presence.probability(float(logits.max()), rgb) if target.presence else 1
    probability = sigmoid(logits)
    likeliest = presence * float(probability.max())
    if presence < 0.5:  # No mask at all then has the best expected F1. Squared odds fade it out.
        probability *= np.float32((presence / (1 - presence)) ** 2)
    mask = probability > 0.5
    reliability = presence if mask.any() else 1 - likeliest
    if prior is not None:
        reliability = min(reliability, agreement(mask, prior > 0))
    return Prediction(
        window,
        rgb,
        probability,
        prior_logits=prior,
        reliability=min(reliability, target.report.f1 if target.report else 1),
        upsampling_ridge=target.config.upsampling_ridge,
    )


def _look_up_colors(
    rgb: Bytes, opaque: Bools | None, table: ColorTable, target: Target, scene: Picture | None
) -> Prediction:
    config, window = target.config, Box.whole(rgb.shape)
    if scene and not isinstance(target.prior, UNet):  # Then all tiles share one look-up table.
        rgb, opaque = scene
    # Subsampling keeps real pixels, where averaging would invent mixed colors.
    sample = subsample(rgb, config.color.sample_side)
    valid = resize_binary(opaque, sample.shape[:2])
    gains = np.ones(3, np.float32)
    if table.white_balance != "never":
        gains = white_balance_gains(sample[valid])
    tree = grow_tree(sample, valid, config.color.tree)
    if not isinstance(target.prior, UNet):
        own = table_logits(table, gains, sample)
        colors = ColorLookup.fit(table, gains, tree, sigmoid(own), config.color)
        by_color = colors.probability(sample)
        reliability = expected_f1(valid & (by_color > 0.5), valid * naming_probability(sample, own))
        return Prediction(window, sample, by_color, tree, own, by_color, reliability, colors)

    # A large image may show many small plants, so the network's size grows with it.
    side = np.clip(rgb[..., 0].size ** 0.5 / 3, config.working_side, 2 * config.working_side)
    small = resize(rgb, working_shape(rgb.shape, side))
    logits = target.prior.logits(input_planes(small))
    context = sigmoid(logits)
    # The middle of a large leaf shows what it is only at a scale that takes in its outline.
    coarse = resize(small, working_shape(rgb.shape, config.coarse_to_fine.coarse_side))
    scales = context, sigmoid(target.prior.logits(input_planes(coarse)))
    votes = np.maximum(*(resize_plane(plane, sample.shape) for plane in scales))
    colors = ColorLookup.fit(table, gains, tree, votes, config.color)
    probability = defer_to_color(context, colors.probability(small))
    reliability = agreement(probability > 0.5, logits > 0)
    return Prediction(
        window, small, probability, tree, logits, colors.probability(sample), reliability, colors,
        context=context, upsampling_ridge=config.upsampling_ridge,
    )  # fmt: skip
