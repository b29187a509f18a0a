"""The default method: classify the tree's regions, adapt to the image, then classify pixels."""

from dataclasses import replace

import numpy as np

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.coarse_to_fine import prepare_image
from chromaseg.pipeline.features import pixel_features, region_features
from chromaseg.pipeline.prediction import Prediction
from chromaseg.pipeline.working_image import WorkingImage
from chromaseg.targets.target import Target

_SURE, _TRACE = 0.95, 0.02  # A probability, and a share of the image.


def predict(rgb: Bytes, opaque: Bools | None, target: Target) -> Prediction:
    window, image, prior = prepare_image(rgb, opaque, target.prior, target.config)
    prediction = classify(window, image, prior, target)
    probability = prediction.probability
    if isinstance(target.prior, UNet) and probability.max() < _SURE:
        # Any large scene has some patch that half resembles the target. Alone, it means nothing.
        pixels = np.mean(probability > 0.5) * np.prod(window.shape)
        if pixels < _TRACE * rgb.shape[0] * rgb.shape[1]:
            return replace(prediction, probability=probability / np.float32(3))
    return prediction


def classify(window: Box, image: WorkingImage, prior: Floats, target: Target) -> Prediction:
    regions = target.region_classifier.logits(region_features(image, prior))
    pixels = target.pixel_classifier.logits(pixel_features(image, prior, regions))
    return Prediction(
        window,
        image.rgb,
        sigmoid(pixels),
        image.tree,
        prior if target.prior else None,
        np.append(sigmoid(regions), np.float32(0))[image.regions],
        upsampling_ridge=target.config.upsampling_ridge,
    )
