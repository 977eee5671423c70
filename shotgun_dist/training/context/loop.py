"""A seeded training loop that resumes exactly from its checkpoint."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from tqdm import tqdm

Batch = Callable[[], Tensor]  # computes a loss

log = logging.getLogger(__name__)
_WARM_UP = 0.04
_CHECKPOINT_SECONDS = 300


class Schedule(NamedTuple):
    epochs: int
    seed: int
    checkpoint: Path


def save_whole(value: object, path: Path) -> None:
    """A run that is killed meanwhile leaves the old file, or none."""
    partial = path.with_suffix(".partial")
    torch.save(value, partial)
    partial.replace(path)


def fit(
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    schedule: Schedule,
    batches_of: Callable[[int], Sequence[Batch]],
    report: Callable[[], str],
) -> None:
    """The learning rates rise briefly to those of the optimizers, then fall in a line to zero."""
    epochs, _, checkpoint = schedule
    peaks = [optimizer.defaults["lr"] for optimizer in optimizers]
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimizers]
    first_epoch = first_step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        first_epoch, first_step = saved["next"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)

    def save(epoch: int, step: int) -> None:
        save_whole({"next": (epoch, step), "states": [part.state_dict() for part in parts]}, checkpoint)
        log.info("%s, epoch %d, step %d: %s", checkpoint.stem, epoch + 1, step, report())

    saved_at = time.monotonic()
    for epoch in range(first_epoch, epochs):
        batches = batches_of(epoch)
        steps = range(first_step if epoch == first_epoch else 0, len(batches))
        for step in tqdm(
            steps, f"{checkpoint.stem} {epoch + 1}/{epochs}", len(batches), initial=steps.start, disable=None
        ):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            model.zero_grad()
            batches[step]().backward()
            for optimizer, peak in zip(optimizers, peaks, strict=True):
                optimizer.param_groups[0]["lr"] = peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                optimizer.step()
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                save(epoch, step + 1)
                saved_at = time.monotonic()
        if steps:
            save(epoch, len(batches))
