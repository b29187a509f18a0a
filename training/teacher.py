"""The teacher for skin: a frozen DINOv2, and a decoder that is fitted on the labelled photos.

It is far too slow to ship. It labels the pools, on which the shipped network is then trained.
"""

from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.resizing import fit_shape, resize, resize_plane
from chromaseg.nn.mobilenet import DEVIATION, MEAN
from training.devices import DEVICE, HALF, autocast
from training.loop import mask_loss
from training.photos import Photo, make_negative, make_photo, photo_paths, read_photo
from training.pools import WORK, body_parts, pool_paths, read_face, read_image, read_weakly_labelled
from training.scenes import augment, crop, log_uniform, pick

BACKBONE = "facebook/dinov2-small"
PATCH, _WIDTH, _LAYERS = 14, 384, (3, 6, 9, 12)
_FEATURES = len(_LAYERS) * _WIDTH
_DETAIL = 8  # Output pixels along a patch's side.
_VIEW, _CROP = 20, 12  # In patches.
_ANIMALS = slice(7, 355)  # Fish are left out, since anglers hold them.


class Source(NamedTuple):
    views: int
    zoom: tuple[float, float]  # The side of the whole photo, relative to a view's.
    tiled: float = 0  # The share of views that are a mosaic of four photos, for small faces.


SOURCES = {
    "ccp": Source(views=240, zoom=(1.1, 3.2)),
    "celebamask": Source(views=130, zoom=(0.9, 1.1), tiled=0.6),
    "lfw": Source(views=70, zoom=(0.9, 1.1), tiled=0.6),
    "sfa": Source(views=45, zoom=(0.9, 1.3), tiled=0.4),
    "hgr1": Source(views=25, zoom=(0.9, 1.3), tiled=0.4),
    "hgr2b": Source(views=12, zoom=(0.9, 1.3), tiled=0.4),
    "fasseg": Source(views=8, zoom=(0.9, 1.2), tiled=0.5),
    "ecu": Source(views=40, zoom=(1, 2)),
    "bahamonde": Source(views=45, zoom=(1, 2)),
    "cihp": Source(views=25, zoom=(1, 2.2)),
    "egohands": Source(views=10, zoom=(1.2, 2)),
    "no-skin": Source(views=25, zoom=(1, 1.5)),
    "pascal": Source(views=120, zoom=(1.1, 1.8)),
    "imagenet": Source(views=70, zoom=(1, 1.3)),
}


class Decoder(nn.Module):
    """From patch features and colors to logits of skin, and of being part of a person."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Conv2d(_FEATURES, 128, 1)
        self.unfold = nn.Sequential(nn.Conv2d(128, 128, 1), nn.PixelShuffle(2))
        # It shares no weights with skin, which would then spread over clothes.
        self.person = nn.Sequential(nn.Conv2d(_FEATURES, 16, 1), nn.GELU(), nn.Conv2d(16, 1, 1))
        self.down = nn.ModuleList([_layer(3, 16), _layer(16, 16, stride=2), _layer(16, 32, 2)])
        self.up = nn.ModuleList(
            [nn.Sequential(_layer(32, 32), _layer(32, 16)), _layer(16, 16), _layer(16, 16)]
        )
        self.skin = nn.Conv2d(16, 1, 1)

    def forward(self, features: Tensor, colors: Tensor) -> tuple[Tensor, Tensor]:
        features = functional.dropout2d(features, 0.25, self.training)
        patches = functional.gelu(self.project(features))
        skips = [colors := layer(colors) for layer in self.down]
        planes = self.unfold(patches)
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            planes = layer(skip + functional.interpolate(planes, skip.shape[2:], mode="bilinear"))
        return self.skin(planes)[:, 0].float(), self.person(features)[:, 0].float()


class Teacher:
    def __init__(self, data: Path) -> None:
        """Fits the decoder, unless the work folder has it."""
        if not (checkpoint := data / WORK / "teacher.pt").exists():
            torch.save(_fit(_views(data)).state_dict(), checkpoint)
        self._decoder = Decoder().to(DEVICE, memory_format=torch.channels_last).eval()
        self._decoder.load_state_dict(torch.load(checkpoint, DEVICE))

    @torch.no_grad()
    def logits(self, rgb: Bytes, patches: float) -> tuple[Floats, Floats]:
        """Of skin and of a person, at the image's size, which is seen as that many patches."""
        seen = resize(rgb, fit_shape(rgb.shape, int(patches * PATCH**2), multiple=PATCH))
        with autocast():
            outputs = self._decoder(_features(seen), _normalized(_at_output_size(seen)))
        skin, person = (resize_plane(x[0].cpu().numpy(), rgb.shape) for x in outputs)
        return skin, person


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 2 + stride, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


@cache
def _backbone() -> nn.Module:
    # On a CPU, plain attention takes a third of the time of the fused kernel.
    return AutoModel.from_pretrained(BACKBONE, attn_implementation="eager").eval().to(DEVICE, HALF)


@torch.no_grad()
def _features(rgb: Bytes) -> Tensor:
    """(1, channels, rows, columns) of patches."""
    states = _backbone()(_normalized(rgb).to(HALF), output_hidden_states=True).hidden_states
    tokens = torch.cat([functional.layer_norm(states[k][:, 1:], [_WIDTH]) for k in _LAYERS], 2)
    return tokens.unflatten(1, (len(rgb) // PATCH, -1)).permute(0, 3, 1, 2)


def _normalized(rgb: Bytes) -> Tensor:
    planes = (torch.from_numpy(rgb) / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
    return planes[None].permute(0, 3, 1, 2).to(DEVICE)


def _at_output_size(image: np.ndarray) -> np.ndarray:
    return resize(image, tuple(side // PATCH * _DETAIL for side in image.shape[:2]))


def _views(data: Path) -> list[tuple[Tensor, ...]]:
    """Each view's features, its colors, and its labels of skin and of people."""
    rng, views = np.random.default_rng(0), []
    names = [name for name, source in SOURCES.items() for _ in range(source.views)]
    for name in track(names, "Teacher's features"):
        across = 2 if rng.random() < SOURCES[name].tiled else 1
        tiles = [_tile(rng, data, name, _VIEW * PATCH // across) for _ in range(across**2)]
        rows = [np.hstack(tiles[start : start + across]) for start in range(0, across**2, across)]
        planes = np.vstack(rows)
        rgb = planes[..., :3].astype(np.uint8)
        labels = torch.from_numpy(_at_output_size(planes[..., 3:])).permute(2, 0, 1)[None]
        views.append((_features(rgb), _normalized(_at_output_size(rgb)), labels.to(DEVICE)))
    return views


def _tile(rng: Generator, data: Path, name: str, side: int) -> Floats:
    """RGB, and then the cover and the labelled share of skin and of people."""
    photo = _photo(rng, data, name)
    zoom = log_uniform(rng, *SOURCES[name].zoom) * side / photo.levels[0][..., 0].size ** 0.5
    angle = rng.normal(0, pick(rng, [0, 0.1, 0.4]))
    twin, view = deepcopy(rng), partial(crop, size=side, zoom=zoom, angle=angle, aim=0.9)
    scene = view(rng, photo)
    if name == "pascal":
        weak = replace(photo, levels=read_weakly_labelled(photo.path).levels)
        return np.dstack([*view(twin, weak), *scene[1:]])
    if name == "imagenet":
        return np.dstack([scene.rgb, scene.cover, 0.3 * scene.known, *scene[1:]])
    small = round(side * min(log_uniform(rng, 0.3, 1.5), 1))  # Distant people will be enlarged.
    scene = scene._replace(rgb=resize(scene.rgb, (small, small)))
    rgb, cover, known = augment(rng, scene, turned=0.05) if rng.random() < 0.75 else scene
    person_known = known if name == "no-skin" else cover
    return np.dstack([resize(rgb, (side, side)), cover, known, cover, person_known])


def _photo(rng: Generator, data: Path, name: str) -> Photo:
    if name == "celebamask":
        return read_face(pick(rng, pool_paths(data, name)))
    if name == "pascal":
        path = pick(rng, pool_paths(data, name))
        people = body_parts(path) > 0
        return make_photo(path, read_image(path), people, np.ones_like(people))
    if name == "imagenet":  # Its first classes are animals, which seldom have people near.
        path = pick(rng, pool_paths(data, name)[_ANIMALS])
        return make_negative(path, read_image(path))
    return read_photo(pick(rng, photo_paths(data / "skin/train" / name)))


def _fit(views: list[tuple[Tensor, ...]], steps: int = 1800, batch: int = 10) -> Decoder:
    torch.manual_seed(0)
    rng, decoder = np.random.default_rng(0), Decoder().to(DEVICE, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(decoder.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, pct_start=0.1)
    for _ in track(range(steps), "Teacher's decoder"):
        crops = [_crop(rng, pick(rng, views)) for _ in range(batch)]
        features, colors, labels = (
            torch.cat(parts).contiguous(memory_format=torch.channels_last)
            for parts in zip(*crops, strict=True)
        )
        with autocast():
            skin, person = decoder(features, colors + 0.15 * torch.randn_like(colors[..., :1, :1]))
        coarse = functional.avg_pool2d(labels[:, 2:], _DETAIL)
        loss = mask_loss(skin, labels[:, 0], labels[:, 1]).mean()
        loss += functional.binary_cross_entropy_with_logits(person, coarse[:, 0], coarse[:, 1])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return decoder


def _crop(rng: Generator, parts: tuple[Tensor, ...]) -> list[Tensor]:
    top, left = rng.integers(_VIEW - _CROP + 1, size=2)
    return [
        part[..., top * n : (top + _CROP) * n, left * n : (left + _CROP) * n]
        for part, n in zip(parts, (1, _DETAIL, _DETAIL), strict=True)
    ]
