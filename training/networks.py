"""The PyTorch versions of `chromaseg.nn.unet` and `chromaseg.nn.backbone`."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from chromaseg.nn.backbone import CHANNELS
from chromaseg.nn.inputs import INPUTS
from chromaseg.nn.layers import Layer


class Convolution(nn.Module):
    """A 3×3 convolution with batch normalization. Its weight is a matrix, as Muon requires."""

    def __init__(self, inputs: int, outputs: int, bias: float | None = None) -> None:
        """A last layer starts from a `bias`, and is not normalized."""
        super().__init__()
        normalize = bias is None
        deviation = (9 * inputs) ** -0.5 * (1 if normalize else 0.1)
        self.weight = nn.Parameter(deviation * torch.randn(outputs, 9 * inputs))
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02) if normalize else None
        self.bias = None if normalize else nn.Parameter(torch.full((outputs,), bias))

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
        return Layer(
            *(part.detach().half().float().contiguous().cpu().numpy() for part in (taps, bias))
        )


class TorchUNet(nn.Module):
    widths = (16, 32, 48, 64, 64)

    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(INPUTS, self.widths[0])
        self.down = nn.ModuleList(
            nn.ModuleList([Convolution(narrow, wide), Convolution(wide, wide)])
            for narrow, wide in pairwise(self.widths)
        )
        self.up = nn.ModuleList(Convolution(*pair) for pair in pairwise(self.widths[::-1]))
        self.head = Convolution(self.widths[0], 4, bias=-1.5)

    def forward(self, planes: Tensor) -> Tensor:
        planes = _relu(self.stem(planes))
        skips = []
        for first, second in self.down:
            skips.append(planes)
            planes = _relu(second(_relu(first(functional.avg_pool2d(planes, 2)))))
        for layer in self.up:
            planes = _relu(skips.pop() + functional.interpolate(layer(planes), scale_factor=2))
        return functional.pixel_shuffle(self.head(planes).float(), 2)[:, 0]


class Backbone(nn.Module):
    widths = (16, 32, 80, 128)

    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(INPUTS, self.widths[0])
        self.scales = nn.ModuleList(
            nn.ModuleList(
                [
                    Convolution(narrow, wide),
                    Convolution(wide, wide),
                    Convolution(wide, count, bias=0.0),
                ]
            )
            for (narrow, wide), count in zip(pairwise(self.widths), CHANNELS, strict=True)
        )

    def forward(self, planes: Tensor) -> list[Tensor]:
        planes, maps = _relu(self.stem(planes)), []
        for first, second, head in self.scales:
            planes = _relu(second(_relu(first(functional.avg_pool2d(planes, 2)))))
            maps.append(head(planes).float())
        return maps


def _relu(planes: Tensor) -> Tensor:
    """In bfloat16, the gradient of this is three times as fast as that of `relu`."""
    return functional.leaky_relu(planes, 0.0, inplace=True)
