"""Fits a network by gradient descent."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.data import DataLoader

from chromaseg.nn.inputs import INPUTS
from chromaseg.nn.layers import Layer
from training.devices import DEVICE, autocast
from training.networks import Convolution

_REPEATED = 0.35  # Hard example mining: the share of a batch that is replayed, mirrored.
_LAG = 40  # Batches of the same side before a hard example is replayed.
Sample = Sequence[np.ndarray]  # The input planes, and then the labels that the loss takes.
Loss = Callable[..., Tensor]  # From the network's output and those labels, to each scene's loss.


@dataclass(frozen=True, kw_only=True)
class Batch:
    side: int
    count: int


def mask_loss(logits: Tensor, cover: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy, plus a soft Dice loss so that small targets count."""
    entropy = binary_cross_entropy_with_logits(logits, cover, known, reduction="none").mean((1, 2))
    marked = logits.sigmoid() * known
    smoothing = 0.004 * cover[0].numel()
    overlap, total = (marked * cover).sum((1, 2)), (marked + cover * known).sum((1, 2))
    return 2 * entropy + 1 - (2 * overlap + smoothing) / (total + smoothing)


def contour_loss(logits: Tensor, cover: Tensor, known: Tensor) -> Tensor:
    """Weighted cross-entropy, since contour pixels are rare."""
    return binary_cross_entropy_with_logits(
        logits, cover, known, reduction="none", pos_weight=logits.new_tensor(4)
    ).mean((1, 2))


def distillation_loss(maps: list[Tensor], *wanted: Tensor) -> Tensor:
    return sum(
        (own - other).square().mean((1, 2, 3)) for own, other in zip(maps, wanted, strict=True)
    )


def train(
    kind: type[nn.Module],
    draw: Callable[[int, int], Sample],
    *,
    steps: int,
    batches: Sequence[Batch],
    loss: Loss = mask_loss,
) -> tuple[Layer, ...]:
    """Fit a network of that kind to samples from `draw`, which takes their side and a seed."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = kind().to(DEVICE)
    layers = [module for module in network.modules() if isinstance(module, Convolution)]
    matrices = [layer.weight for layer in layers if layer.norm]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, lr=0.007, weight_decay=0.025, ns_steps=4),
        torch.optim.AdamW(others, lr=0.004, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 100, 1 - step / steps))
        for o in optimizers
    ]
    # One core draws scenes while the other fits. Each scene has its own seed, so runs repeat.
    loader = DataLoader(
        range(steps), batch_size=None, num_workers=1, collate_fn=partial(_batch, draw, batches)
    )
    hard: dict[int, deque[list[Tensor]]] = defaultdict(deque)
    for step, fresh in enumerate(track(loader, kind.__name__)):
        side, count = astuple(batches[step % len(batches)])
        fresh = [part.to(DEVICE) for part in fresh]
        parts = [fresh, hard[side].popleft()] if len(hard[side]) > _LAG else [fresh]
        planes, *labels = map(torch.cat, zip(*parts, strict=True))
        with autocast():
            output = network(planes.to(memory_format=torch.channels_last))
        losses = loss(output, *labels)
        worst = losses[: len(fresh[0])].topk(count - len(fresh[0])).indices
        hard[side].append(_mirrored(*(part[worst] for part in fresh)))
        network.zero_grad()
        losses.mean().backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()
    return tuple(layer.export() for layer in layers)


def _mirrored(planes: Tensor, *labels: Tensor) -> list[Tensor]:
    """The first four planes are the pixels of a 2×2 block, so they change sides too."""
    return [part.flip(-1) for part in (planes[:, [1, 0, 3, 2, *range(4, INPUTS)]], *labels)]


def _batch(draw: Callable[[int, int], Sample], batches: Sequence[Batch], step: int) -> list[Tensor]:
    side, count = astuple(batches[step % len(batches)])
    samples = [draw(side, 100 * step + index) for index in range(count - round(_REPEATED * count))]
    columns = zip(*samples, strict=True)
    return [torch.from_numpy(np.stack(column)).float() for column in columns]
