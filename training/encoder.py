"""Distills DINOv2 into MobileNetV3, which becomes the encoder of taught targets."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from rich.progress import track
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from transformers import AutoModel

from chromaseg.nn import dinov2
from chromaseg.nn.layers import Layer
from chromaseg.nn.mobilenet import DEVIATION, MEAN, STRIDE
from training.devices import autocast

STUDENT = "mobilenetv3_large_100.ra_in1k"
# None shows a domain in which taught targets are scored.
PHOTOS = (
    "pools/imagenet/*.JPEG",
    "pools/imagen/imagen/*.jpg",
    "bsds500/images/train/*.jpg",
    "skin/train/no-skin/images/*",
)
_COMPONENTS = {6: 32, 12: 96}  # The teacher's layers, and the principal components of each.
_CELLS, _FROZEN_BLOCKS, _BATCH, _RATE = 14, 3, 16, 3e-3
_SIDE = (_CELLS + 1) * STRIDE  # The spare cell aligns the student's cells with the patches.


def distill_encoder(data: Path, steps: int = 2860) -> list[Layer]:
    """The layers that `MobileNet` takes. The first blocks keep their ImageNet weights."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    paths = [path for pattern in PHOTOS for path in sorted(data.glob(pattern))]
    crops = torch.from_numpy(np.stack([crop for path in paths for crop in _crops(path, rng)]))
    wanted = _teacher_features(crops)

    model = timm.create_model(STUDENT, pretrained=True).eval()
    blocks = [block for stage in model.blocks[:5] for block in stage]
    for block in blocks:
        block.se = nn.Identity()
    frozen = nn.Sequential(model.conv_stem, model.bn1, *blocks[:_FROZEN_BLOCKS])
    projection = nn.LazyConv2d(wanted.shape[-1], 1)
    trained = nn.Sequential(*blocks[_FROZEN_BLOCKS:], projection)
    with torch.no_grad():
        trained(frozen(_normalized(crops[:1])))
        projection.weight *= 0.1
    frozen.requires_grad_(False).to(memory_format=torch.channels_last)
    trained.train().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(trained.parameters(), _RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(20 * step / steps + 0.02, 1, 1.5 * (1 - step / steps))
    )
    for step in track(range(steps), "Encoder"):
        chosen = torch.randint(len(crops), (_BATCH,))
        images, features = _augmented(crops[chosen], wanted[chosen], step, rng)
        with autocast("cpu"):
            output = trained(frozen(images))
        optimizer.zero_grad()
        nn.functional.mse_loss(output.float(), features).backward()
        optimizer.step()
        schedule.step()
    return list(_folded(nn.Sequential(frozen, trained[:-1]).eval()))


def _crops(path: Path, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """A wide square and a close one. A quarter of them are turned."""
    with Image.open(path) as file:
        file.draft("RGB", (500, 500))
        image = file.convert("RGB")
    for zoom in ((0.7, 1), (0.3, 0.65)):
        side = min(image.size) * rng.uniform(*zoom)
        x, y = (rng.uniform(0, length - side) for length in image.size)
        crop = np.asarray(image.resize((_SIDE, _SIDE), box=(x, y, x + side, y + side)))
        yield np.rot90(crop, rng.integers(1, 4) if rng.random() < 0.25 else 0)


@torch.no_grad()
def _teacher_features(crops: Tensor) -> Tensor:
    """(crops, cells, cells, components), half whitened, so that faint components count too."""
    teacher, tokens = AutoModel.from_pretrained(dinov2.MODEL), []
    size, inner = _CELLS * teacher.config.patch_size, slice(STRIDE // 2, -STRIDE // 2)
    for batch in track(crops.split(4), "DINOv2"):
        images = nn.functional.interpolate(
            _normalized(batch[:, inner, inner]), size, mode="bicubic", antialias=True
        )
        with autocast("cpu"):
            states = teacher(images, output_hidden_states=True).hidden_states
        tokens.append([teacher.layernorm(states[k].float())[:, 1:].half() for k in _COMPONENTS])
    parts = []
    for layer, count in zip(
        map(torch.cat, zip(*tokens, strict=True)), _COMPONENTS.values(), strict=True
    ):
        some = layer[::4, ::3].flatten(0, 1).float()
        variances, axes = (part[..., -count:] for part in torch.linalg.eigh(torch.cov(some.T)))
        scales = (variances.sqrt() * variances.sqrt().mean()) ** -0.5
        parts.append(((layer.float() - some.mean(0)) @ (axes * scales)).half())
    return torch.cat(parts, 2).unflatten(1, (_CELLS, _CELLS))


def _augmented(
    crops: Tensor, features: Tensor, step: int, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Mirrored, cropped to whole cells and relit. The teacher's features ignore the light."""
    if step % 2:
        crops, features = crops.flip(2), features.flip(2)
    cells = _CELLS - 2 * (step % 3)
    y, x = rng.integers(_CELLS + 1 - cells, size=2)
    rows, columns = (slice(STRIDE * (at + 1), STRIDE * (at + 1 + cells)) for at in (y, x))
    gains = torch.exp(
        0.15 * torch.randn(_BATCH, 1, 1, 1) + 0.08 * torch.randn(_BATCH, 1, 1, 3) - 0.1
    )
    features = features[:, y : y + cells, x : x + cells].float().permute(0, 3, 1, 2)
    return _normalized(crops[:, rows, columns] * gains.exp()), features


def _normalized(crops: Tensor) -> Tensor:
    return ((crops / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)).permute(0, 3, 1, 2)


def _folded(network: nn.Module) -> Iterator[Layer]:
    """Each convolution, with the batch normalization that follows it."""
    convolutions, norms = (
        [module for module in network.modules() if isinstance(module, kind)]
        for kind in (nn.Conv2d, nn.BatchNorm2d)
    )
    for convolution, norm in zip(convolutions, norms, strict=True):
        fused = fuse_conv_bn_eval(convolution, norm)
        yield Layer(fused.weight.detach().numpy(), fused.bias.detach().numpy())
