"""DINOv2-small (Oquab et al., 2023), through Hugging Face's Transformers."""

import threading
from functools import cache
from typing import Any

import numpy as np

from chromaseg.arrays import Bytes, Floats
from chromaseg.errors import InputError, needs_extra
from chromaseg.imaging.resizing import resize
from chromaseg.nn.mobilenet import STRIDE, normalized

MODEL = "facebook/dinov2-small"
_LAYERS, _WIDTH, _PATCH = (3, 6, 12), 384, 14
CHANNELS = len(_LAYERS) * _WIDTH
_loading = threading.Lock()


def patch_features(rgb: Bytes, white: float) -> Floats:
    """(H/16, W/16, CHANNELS), aligned with MobileNet's last map. Sides are multiples of 16."""
    with _loading:
        torch, model = _load()
    rows, columns = (side // STRIDE for side in rgb.shape[:2])
    # Half a patch of padding centers the first patch on the first pixel.
    shifted = np.pad(rgb, [(STRIDE // 2, 0), (STRIDE // 2, 0), (0, 0)], "reflect")
    image = resize(shifted[: len(rgb), : rgb.shape[1]], (rows * _PATCH, columns * _PATCH))
    planes = torch.from_numpy(normalized(image, white)[1:-1, 1:-1]).permute(2, 0, 1)
    is_native = model.device.type == "cpu" and has_bfloat16(torch)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=is_native):
        states = model(planes[None].to(model.device), output_hidden_states=True).hidden_states
        tokens = torch.cat([model.layernorm(states[layer])[0, 1:] for layer in _LAYERS], dim=1)
    return tokens.reshape(rows, columns, CHANNELS).float().cpu().numpy()


def has_bfloat16(torch: Any) -> bool:
    """Where the processor lacks it, it is emulated, and takes seven times as long as float32."""
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "bf16"))


@cache
def _load() -> tuple[Any, Any]:
    with needs_extra("deep", "the dinov2 backbone"):
        import torch
        from transformers import AutoModel
    try:
        model = AutoModel.from_pretrained(MODEL)
    except OSError as error:
        raise InputError(
            f"the dinov2 backbone needs the model {MODEL} (88 MB), which could not be downloaded "
            f"from Hugging Face; connect once, or copy its cache and set HF_HOME ({error})"
        ) from None
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return torch, model.eval().to(device)
