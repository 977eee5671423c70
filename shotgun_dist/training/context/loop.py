"""A seeded training loop that resumes exactly from its checkpoint."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from tqdm import tqdm

Step = Callable[[], Tensor]  # computes a loss

log = logging.getLogger(__name__)
_WARM_UP = 0.05
_LONGEST_GRADIENT = 2.0
_CHECKPOINT_SECONDS = 300


class Schedule(NamedTuple):
    epochs: int
    batch: int  # word pieces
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
    steps_of: Callable[[int], Sequence[Step]],
    report: Callable[[], str],
) -> None:
    """The learning rates rise briefly to those of the optimizers, then fall in a line to zero."""
    epochs, _, seed, checkpoint = schedule
    peaks = [group["lr"] for optimizer in optimizers for group in optimizer.param_groups]  # A checkpoint has others.
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimizers]
    first_epoch = first_step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, "cpu", weights_only=True)
        first_epoch, first_step = saved["next"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)

    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    saved_at = time.monotonic()
    for epoch in range(first_epoch, epochs):
        batches = steps_of(epoch)
        steps = range(first_step if epoch == first_epoch else 0, len(batches))
        model.train()
        for step in tqdm(
            steps, f"{checkpoint.stem} {epoch + 1}/{epochs}", len(batches), initial=steps.start, disable=None
        ):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            for group, peak in zip(groups, peaks, strict=True):
                group["lr"] = peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            torch.manual_seed(hash((seed, epoch, step)))
            model.zero_grad()
            batches[step]().backward()
            dense = [weight for weight in model.parameters() if weight.grad is not None and not weight.grad.is_sparse]
            nn.utils.clip_grad_norm_(dense, _LONGEST_GRADIENT)
            for optimizer in optimizers:
                optimizer.step()
            ended = step + 1 == len(batches)
            due = time.monotonic() - saved_at > _CHECKPOINT_SECONDS or (ended and epoch + 1 == epochs)
            if due:
                following = (epoch + 1, 0) if ended else (epoch, step + 1)
                save_whole({"next": following, "states": [part.state_dict() for part in parts]}, checkpoint)
                saved_at = time.monotonic()
            if due or ended:
                model.eval()
                log.info("%s, epoch %d, step %d: %s", checkpoint.stem, epoch + 1, step + 1, report())
                model.train()
        del batches  # Its text is let go before the next epoch's is made.
    model.eval()
