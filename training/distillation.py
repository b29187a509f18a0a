"""Feature distillation: random scenes with an ImageNet teacher's features, for the backbone."""

from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn import functional

from chromaseg.arrays import Bytes
from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.nn.backbone import CHANNELS
from chromaseg.nn.inputs import input_planes
from training.loop import Sample
from training.photos import Photo, make_photo
from training.scenes import (
    Scene,
    augment,
    crop,
    flat_shapes,
    log_uniform,
    paste,
    pick,
    smooth_noise,
)

TEACHER = "resnet18.a1_in1k"
# How often each folder is drawn. None shows a domain in which taught targets are scored.
SHARES = {
    "skin/train/no-skin/images": 40,
    "bsds500/images/train": 26,
    "skin/train/ccp/images": 22,
    "skin/train/lfw/images": 5,
    "skin/train/hgr1/images": 2,
    "skin/train/egohands/images": 2,
    "skin/train/bahamonde/images": 3,
}


class DistillationScenes:
    """An endless, seeded source of scenes, each with the principal components of its features."""

    def __init__(self, data: Path, side: int) -> None:
        self._folders = [list(map(_read, sorted((data / name).iterdir()))) for name in SHARES]
        teacher = timm.create_model(
            TEACHER, pretrained=True, features_only=True, out_indices=(1, 2, 3)
        )
        self._teacher = (
            teacher.eval().requires_grad_(False).to(memory_format=torch.channels_last).bfloat16()
        )
        maps = [self._features(self.draw(side, seed)) for seed in range(400)]
        self._components = list(map(_components, zip(*maps, strict=True), CHANNELS))

    def sample(self, size: int, seed: int) -> Sample:
        rgb = self.draw(size, seed)
        wanted = (
            torch.einsum("oc,chw->ohw", axes, features - mean).half().numpy()
            for (mean, axes), features in zip(self._components, self._features(rgb), strict=True)
        )
        return input_planes(rgb).astype(np.float16), *wanted

    def draw(self, size: int, seed: int) -> Bytes:
        rng = self.rng = np.random.default_rng(seed)
        if rng.random() < 0.03:
            return flat_shapes(rng, size, *[lambda: rng.uniform(0, 255, 3)] * 2).rgb
        scene = self._crop(size)
        if rng.random() < 0.3:
            inside = 8 * (smooth_noise(rng, size, *rng.integers(2, 12, 2)) - rng.uniform(0, 1.5))
            paste(scene, self._crop(size), inside.clip(0, 1))
        return augment(rng, scene, turned=0.3, gray=0.02).rgb

    def _crop(self, size: int) -> Scene:
        rng, shares = self.rng, np.array(list(SHARES.values()))
        photos = self._folders[rng.choice(len(shares), p=shares / shares.sum())]
        photo = pick(rng, photos)
        zoom = size / min(photo.levels[0].shape[:2]) * log_uniform(rng, 1, 3)
        angle = rng.normal(0, 0.3) * (rng.random() < 0.4)
        scene = crop(rng, photo, size, zoom=zoom, angle=angle, aim=0)
        order = rng.permutation(3) if rng.random() < 0.25 else range(3)
        return scene._replace(rgb=scene.rgb.take(order, axis=2))

    def _features(self, rgb: Bytes) -> list[torch.Tensor]:
        """With the exposure divided out, as in the planes that the student sees."""
        levels = 1.2 * rgb / np.float32(estimate_illuminant(rgb).level)
        image = torch.from_numpy((levels - np.float32([0.485, 0.456, 0.406])) / 0.226)
        maps = self._teacher(image.permute(2, 0, 1)[None].bfloat16())
        # The teacher's cells are centered on their first pixel, and ours on their middle.
        padded = (functional.pad(one.float(), (0, 1, 0, 1), "replicate") for one in maps)
        return [functional.avg_pool2d(one, 2, 1)[0] for one in padded]


def _components(maps: tuple[torch.Tensor, ...], count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """PCA: the mean and the axes, half whitened so that weak ones count, to unit mean variance."""
    columns = torch.cat([one.flatten(1)[:, ::3] for one in maps], 1)
    variances, axes = (part[..., -count:] for part in torch.linalg.eigh(torch.cov(columns)))
    scales = (variances.sqrt() * variances.sqrt().mean()) ** -0.5
    return columns.mean(1)[:, None, None], (axes * scales).T


def _read(path: Path) -> Photo:
    image = Image.open(path).convert("RGB")
    nothing = np.zeros(image.size[::-1], bool)
    return make_photo(path, image, nothing, ~nothing)
