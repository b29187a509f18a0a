"""Fine-tunes the FPN. A stopped run resumes from its checkpoint, and ends with the same weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from chromaseg.imaging.illuminant import estimate_illuminant
from chromaseg.io.files import atomic
from chromaseg.nn.fpn import FPN
from chromaseg.nn.mobilenet import normalized
from training.devices import DEVICE, autocast
from training.loop import Batch, mask_loss
from training.scenes import Scene
from training.student import TorchFPN

Draw = Callable[[int, int], Scene]  # From a side and a seed.


@dataclass(frozen=True, kw_only=True)
class FineTuning:
    steps: int
    batches: Sequence[Batch] = (Batch(side=160, count=14), Batch(side=224, count=8))
    encoder_rate: float = 0.0015
    decoder_rate: float = 0.006
    bias_rate: float = 0.002
    warmup_steps: int = 60
    decay_share: float = 0.5  # Of the steps. The rates fall linearly to 0 over that last part.
    checkpoint_steps: int = 100

    def rate_factor(self, step: int) -> float:
        left = (1 - step / self.steps) / self.decay_share
        return min((step + 1) / self.warmup_steps, 1, left)


def fine_tune(draw: Draw, config: FineTuning, checkpoint: Path) -> FPN:
    torch.manual_seed(0)
    network = TorchFPN(_batch(draw, Batch(side=224, count=32), 0)[0].cpu()).to(DEVICE)
    optimizers = _optimizers(network, config)
    rates, first = [group["lr"] for one in optimizers for group in one.param_groups], 0
    if checkpoint.exists():
        first, *states = torch.load(checkpoint, DEVICE)
        for part, state in zip((network, *optimizers), states, strict=True):
            part.load_state_dict(state)
    for step in track(range(first, config.steps), "Fine-tuning"):
        groups = (group for one in optimizers for group in one.param_groups)
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * config.rate_factor(step)
        images, cover, known = _batch(draw, config.batches[step % len(config.batches)], step)
        with autocast():
            logits = network(images)
        network.zero_grad()
        mask_loss(logits, cover, known).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
        for optimizer in optimizers:
            optimizer.step()
        if (step + 1) % config.checkpoint_steps == 0:
            with atomic(checkpoint) as partial:
                torch.save([step + 1, *(x.state_dict() for x in (network, *optimizers))], partial)
    return FPN(network.export())


def _optimizers(network: TorchFPN, config: FineTuning) -> list[torch.optim.Optimizer]:
    """Muon for the matrices, and Adam for the rest."""
    trained = {name: x for name, x in network.named_parameters() if x.requires_grad}
    encoder, decoder = (
        [x for name, x in trained.items() if x.ndim == 2 and name.startswith("blocks") == wanted]
        for wanted in (True, False)
    )
    groups = [
        {"params": encoder, "lr": config.encoder_rate},
        {"params": decoder, "lr": config.decoder_rate},
    ]
    others = [x for x in trained.values() if x.ndim != 2]
    return [
        torch.optim.Muon(groups, weight_decay=0.01, momentum=0.9, ns_steps=3),
        torch.optim.Adam(others, lr=config.bias_rate, fused=True),
    ]


def _batch(draw: Draw, batch: Batch, step: int) -> list[Tensor]:
    scenes = [draw(batch.side, 100 * step + index) for index in range(batch.count)]
    images = [normalized(x.rgb, estimate_illuminant(x.rgb).level) for x in scenes]
    columns = (images, [x.cover for x in scenes], [x.known for x in scenes])
    images, *labels = (torch.from_numpy(np.stack(column)).to(DEVICE) for column in columns)
    return [images.permute(0, 3, 1, 2), *labels]
