"""Where PyTorch computes, and in which precision."""

import torch

from chromaseg.nn.dinov2 import has_bfloat16

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_HAS_BFLOAT16 = {
    "cpu": has_bfloat16(torch),
    "cuda": DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(),
}
HALF = torch.bfloat16 if _HAS_BFLOAT16[DEVICE.type] else torch.float32


def autocast(device: str = DEVICE.type) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=_HAS_BFLOAT16[device])
