"""Trains the shape prior: the PyTorch twin of `chromaseg.targets.shape`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from chromaseg.arrays import Floats
from chromaseg.targets.scorer import Layer
from chromaseg.targets.shape import INPUTS, ShapePrior

WIDTHS = (16, 32, 48, 64, 64)
# The input planes, each pixel's share of target, and the weight of its label.
Sample = tuple[Floats, Floats, Floats]
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


class Convolution(nn.Module):
    """A 3×3 convolution with batch normalization. Its weight is a matrix, as Muon requires."""

    def __init__(self, inputs: int, outputs: int, *, normalize: bool = True) -> None:
        super().__init__()
        spread = (9 * inputs) ** -0.5 * (1 if normalize else 0.1)
        self.weight = nn.Parameter(spread * torch.randn(outputs, 9 * inputs))
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02) if normalize else None
        self.bias = None if normalize else nn.Parameter(torch.full((outputs,), -1.5))

    def taps(self) -> Tensor:
        return self.weight.view(len(self.weight), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor) -> Tensor:
        planes = functional.conv2d(planes, self.taps(), self.bias, padding=1)
        return self.norm(planes) if self.norm else planes

    def export(self) -> Layer:
        """Weights and biases, with the normalization folded in, rounded as they are stored."""
        taps, bias = self.taps(), self.bias
        if norm := self.norm:
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            taps, bias = taps * gain[:, None, None, None], norm.bias - gain * norm.running_mean
        return Layer(*(part.detach().half().float().contiguous().numpy() for part in (taps, bias)))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(INPUTS, WIDTHS[0])
        self.down = nn.ModuleList(
            nn.ModuleList([Convolution(narrow, wide), Convolution(wide, wide)])
            for narrow, wide in pairwise(WIDTHS)
        )
        self.up = nn.ModuleList(Convolution(*pair) for pair in pairwise(WIDTHS[::-1]))
        self.head = Convolution(WIDTHS[0], 4, normalize=False)

    def forward(self, planes: Tensor) -> Tensor:
        planes = self.stem(planes).relu_()
        skips = []
        for first, second in self.down:
            skips.append(planes)
            planes = second(first(functional.avg_pool2d(planes, 2)).relu_()).relu_()
        for layer in self.up:
            planes = (skips.pop() + functional.interpolate(layer(planes), scale_factor=2)).relu_()
        return functional.pixel_shuffle(self.head(planes).float(), 2)[:, 0]

    def export(self) -> ShapePrior:
        return ShapePrior(tuple(m.export() for m in self.modules() if isinstance(m, Convolution)))


def mask_loss(logits: Tensor, cover: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy, plus each scene's soft F1 so that small targets count."""
    entropy = functional.binary_cross_entropy_with_logits(logits, cover, known)
    marked = logits.sigmoid() * known
    slack = 0.004 * cover[0].numel()
    hits, total = (marked * cover).sum((1, 2)), (marked + cover * known).sum((1, 2))
    return 2 * entropy + 1 - ((2 * hits + slack) / (total + slack)).mean()


def outline_loss(logits: Tensor, cover: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy, in which the rare outline pixels count for more."""
    weight = torch.tensor(4.0)
    return functional.binary_cross_entropy_with_logits(logits, cover, known, pos_weight=weight)


def train_shape_prior(
    draw: Callable[[int, int], Sample],
    steps: int,
    batches: Sequence[tuple[int, int]] = ((128, 12),),
    loss: Loss = mask_loss,
) -> ShapePrior:
    """Fit a network to samples from `draw`, which takes their side and a seed.

    The steps cycle through `batches`, each a side and a number of samples.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = UNet()
    matrices = [p for p in network.parameters() if p.ndim == 2 and p is not network.head.weight]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, lr=0.008, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.004, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 100, 1 - step / steps))
        for o in optimizers
    ]
    # One core draws scenes while the other fits. Each scene has its own seed, so runs repeat.
    loader = DataLoader(
        range(steps), None, num_workers=1, collate_fn=partial(_batch, draw, batches)
    )
    for planes, cover, known in track(loader, "Shape prior"):
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(planes.to(memory_format=torch.channels_last))
        network.zero_grad()
        loss(logits, cover, known).backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()
    return network.export()


def _batch(
    draw: Callable[[int, int], Sample], batches: Sequence[tuple[int, int]], step: int
) -> list[Tensor]:
    side, count = batches[step % len(batches)]
    samples = [draw(side, 100 * step + index) for index in range(count)]
    return [torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True)]
