"""The PyTorch twin of `chromaseg.nn.fpn`, whose encoder starts from ImageNet weights.

It has no batch normalization, and the encoder's depthwise filters are frozen. On a CPU, their
gradients would take two thirds of each step.
"""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from chromaseg.nn.fpn import DECODER, TOP_CHANNELS
from chromaseg.nn.layers import Layer
from chromaseg.nn.mobilenet import CHANNELS

PRETRAINED = "mobilenetv3_large_100.ra_in1k"
_LAST_BLOCKS = (0, 2, 5, 11)  # Of each stride.
_FIRST_HARDSWISH = 6


class Pointwise(nn.Module):
    """Its rows start at unit length, with fixed gains, so that one learning rate suits all."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        weight = weight.flatten(1)
        self.gain = nn.Buffer(weight.norm(dim=1, keepdim=True).clamp(min=1e-6))
        self.weight, self.bias = nn.Parameter(weight / self.gain), nn.Parameter(bias.clone())

    @classmethod
    def random(cls, inputs: int, outputs: int, gain: float = 1) -> "Pointwise":
        return cls(gain * inputs**-0.5 * torch.randn(outputs, inputs), torch.zeros(outputs))

    def taps(self) -> Tensor:
        return (self.weight * self.gain)[..., None, None]

    def forward(self, planes: Tensor) -> Tensor:
        return functional.conv2d(planes, self.taps(), self.bias)


class Spatial(nn.Module):
    """A depthwise convolution, or the stem."""

    def __init__(self, weight: Tensor, bias: Tensor, *, stride: int, frozen: bool) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Parameter(x.clone(), not frozen) for x in (weight, bias))
        self.stride = stride

    def taps(self) -> Tensor:
        return self.weight

    def forward(self, planes: Tensor) -> Tensor:
        weight, bias = self.weight.to(planes.dtype), self.bias.to(planes.dtype)
        if weight.requires_grad:
            return _depthwise(planes, weight, bias)
        return _FrozenDepthwise.apply(planes, weight, bias, self.stride)


class _FrozenDepthwise(torch.autograd.Function):
    """Its gradient is a convolution too, which is many times as fast as PyTorch's own."""

    @staticmethod
    def forward(context: Any, planes: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        context.weight, context.stride, context.shape = weight, stride, planes.shape
        return _depthwise(planes, weight, bias, stride)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        if context.stride > 1:
            sparse = gradient.new_zeros([context.shape[k] for k in (0, 2, 3, 1)]).permute(
                0, 3, 1, 2
            )
            sparse[..., :: context.stride, :: context.stride] = gradient
            gradient = sparse
        return _depthwise(gradient, context.weight.flip(2, 3), None), None, None, None


class Block(nn.Module):
    """An inverted residual block."""

    def __init__(
        self, expansion: Pointwise | None, depthwise: Spatial, projection: Pointwise,
        *, hardswish: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        self.expansion, self.depthwise, self.projection = expansion, depthwise, projection
        self.activate = functional.hardswish if hardswish else functional.relu_

    def forward(self, planes: Tensor) -> Tensor:
        wide = self.activate(self.expansion(planes)) if self.expansion else planes
        result = self.projection(self.activate(self.depthwise(wide)))
        return result + planes if result.shape == planes.shape else result


class TorchFPN(nn.Module):
    def __init__(self, images: Tensor) -> None:
        """The normalized, padded images calibrate the encoder and the scale of its maps."""
        super().__init__()
        self.stem, self.blocks = _pretrained(images)
        for frozen in (self.blocks[0], self.blocks[1].expansion):
            frozen.requires_grad_(False)
        with torch.no_grad():
            gains = [0.7 / float(one.square().mean().sqrt()) for one in self._encode(images)]
        self.top = Pointwise.random(CHANNELS[-1], TOP_CHANNELS, gains[-1])
        self.levels, inputs = nn.ModuleList(), TOP_CHANNELS
        for level, (wide, size, outputs) in zip((2, 1, 0), DECODER, strict=True):
            filters = functional.pad(torch.ones(wide, 1, 1, 1), [size // 2] * 4)
            filters += 0.2 * torch.randn_like(filters)
            block = Block(
                Pointwise.random(inputs, wide, gain=1.2),
                Spatial(filters, torch.zeros(wide), stride=1, frozen=False),
                Pointwise.random(wide, outputs),
            )
            lateral = Pointwise.random(CHANNELS[level], inputs, gains[level])
            self.levels.append(nn.ModuleList([lateral, block]))
            inputs = outputs

    def forward(self, images: Tensor) -> Tensor:
        maps = self._encode(images)
        planes = self.top(maps.pop())
        for lateral, block in self.levels:
            planes = block(lateral(maps.pop()) + _upsampled(planes))
        return functional.pixel_shuffle(planes.float(), 2)[:, 0]

    def export(self) -> tuple[Layer, ...]:
        """Rounded as they are stored."""
        layers = (x for x in self.modules() if isinstance(x, Pointwise | Spatial))
        return tuple(
            Layer(*(x.detach().half().float().contiguous().cpu().numpy() for x in parts))
            for parts in ((layer.taps(), layer.bias) for layer in layers)
        )

    def _encode(self, images: Tensor) -> list[Tensor]:
        planes = functional.hardswish(
            functional.conv2d(images, self.stem.weight, self.stem.bias, 2)
        )
        maps = [planes := block(planes) for block in self.blocks]
        return [maps[index] for index in _LAST_BLOCKS]


def _depthwise(planes: Tensor, weight: Tensor, bias: Tensor | None, stride: int = 1) -> Tensor:
    return functional.conv2d(planes, weight, bias, stride, weight.shape[3] // 2, groups=len(weight))


def _upsampled(planes: Tensor) -> Tensor:
    """As `chromaseg.nn.separable.add_upsampled` interpolates: aligned at the top left corner."""
    doubled = functional.interpolate(planes, scale_factor=2)
    taps = torch.tensor([0, 0.5, 0.5], dtype=planes.dtype, device=planes.device)
    weight = torch.outer(taps, taps).repeat(planes.shape[1], 1, 1, 1)
    result = _FrozenDepthwise.apply(doubled, weight, None, 1)
    edges = torch.ones_like(result[:1])  # The zero padding has halved the last row and column.
    edges[..., -1, :] *= 2
    edges[..., -1] *= 2
    return result * edges


@torch.no_grad()
def _pretrained(images: Tensor) -> tuple[Spatial, nn.ModuleList]:
    """With batch normalization, and the mean of each squeeze-and-excitation gate, folded in."""
    model = timm.create_model(PRETRAINED, pretrained=True).eval()
    planes, blocks = model.bn1(model.conv_stem(images)), nn.ModuleList()
    for index, old in enumerate(
        [x for stage in model.blocks for x in stage][: _LAST_BLOCKS[-1] + 1]
    ):
        expansion, gate = None, 1
        if index:
            expansion = Pointwise(*_folded(old.conv_pw, old.bn1))
            filters, (weight, bias) = _folded(old.conv_dw, old.bn2), _folded(old.conv_pwl, old.bn3)
        else:
            filters, (weight, bias) = _folded(old.conv_dw, old.bn1), _folded(old.conv_pw, old.bn2)
        if not isinstance(se := old.se, nn.Identity):
            pooled = old.bn2(old.conv_dw(old.bn1(old.conv_pw(planes)))).mean((2, 3), keepdim=True)
            gate = se.gate(se.conv_expand(se.act1(se.conv_reduce(pooled)))).mean(0)
        depthwise = Spatial(*filters, stride=old.conv_dw.stride[0], frozen=True)
        projection = Pointwise(weight * gate, bias)
        blocks.append(Block(expansion, depthwise, projection, hardswish=index >= _FIRST_HARDSWISH))
        planes = old(planes)
    return Spatial(*_folded(model.conv_stem, model.bn1), stride=2, frozen=True), blocks


def _folded(convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return convolution.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
