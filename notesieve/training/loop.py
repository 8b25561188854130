"""The optimisation loop that `train` and `adapt` share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from notesieve.shared.errors import ConfigError
from notesieve.training.checkpoint import Checkpoint
from notesieve.training.examples import TrainingBatch
from notesieve.training.precision import loss_scaler, mixed_precision
from notesieve.training.recipe import Schedule

_NEW_WEIGHTS_SPEED_UP = 10


class Task(Protocol):
    """A task is something for a network to learn."""

    @property
    def network(self) -> torch.nn.Module: ...

    def batches(self, token_budget: int, rng: np.random.Generator) -> Sequence[TrainingBatch]:
        """Returns one epoch's batches."""

    def loss(self, batch: TrainingBatch, rng: np.random.Generator) -> torch.Tensor:
        """Returns the loss, summed over the batch's tokens."""

    def score(self) -> float:
        """Returns a score on held-out notes, where higher is better, or NaN if there are none."""

    def save(self) -> None: ...


@dataclass(frozen=True)
class Watcher:
    """These are called as a run goes on."""

    on_step: Callable[[float, float], None] = lambda share_done, loss: None
    on_score: Callable[[int, float, bool], None] = lambda epoch, score, kept: None
    on_teacher: Callable[[float], None] = lambda share_read: None


def new_optimizer(
    network: torch.nn.Module, is_new: Callable[[str], bool], learning_rate: float, weight_decay: float
) -> torch.optim.Optimizer:
    """`is_new` tells by its name whether a weight starts untrained, and so must learn faster."""
    groups: dict[tuple[bool, bool], list[torch.nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            groups.setdefault((is_new(name), weight.ndim > 1), []).append(weight)
    return torch.optim.AdamW(
        [
            {
                "params": weights,
                "peak_lr": learning_rate * (_NEW_WEIGHTS_SPEED_UP if new else 1),
                "weight_decay": weight_decay if is_matrix else 0.0,
            }
            for (new, is_matrix), weights in groups.items()
        ],
        fused=True,
    )


def optimise(
    task: Task, optimizer: torch.optim.Optimizer, schedule: Schedule, checkpoint: Checkpoint, watcher: Watcher
) -> None:
    """Saves the model after every epoch that no earlier one beats."""
    device = next(task.network.parameters()).device
    scaler = loss_scaler(device)
    scores = checkpoint.resume(task.network, optimizer)
    for epoch in range(len(scores), schedule.epochs):
        rng = np.random.default_rng([schedule.seed, epoch])
        torch.manual_seed(int(rng.integers(2**32)))
        batches = task.batches(schedule.batch_tokens, rng)
        task.network.train()
        for step, batch in enumerate(batches):
            share_done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
            with mixed_precision(device):
                loss = task.loss(batch, rng) / schedule.batch_tokens  # not by this batch's size: all tokens weigh alike
            if not math.isfinite(value := loss.item()):
                raise ConfigError("training diverged: the loss is not finite. Try a lower --learning-rate")
            _descend(loss, task.network, optimizer, scaler, schedule.share_of_peak_rate(share_done))
            watcher.on_step(share_done, value)
        task.network.eval()
        scores.append(score := task.score())
        if kept := not any(earlier > score for earlier in scores):
            task.save()
        checkpoint.save(scores, task.network, optimizer)
        if not math.isnan(score):
            watcher.on_score(epoch + 1, score, kept)


def _descend(
    loss: torch.Tensor,
    network: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    scaler: torch.GradScaler,
    share_of_peak_rate: float,
) -> None:
    for group in optimizer.param_groups:
        group["lr"] = group["peak_lr"] * share_of_peak_rate
    torch.autograd.backward(scaler.scale(loss))
    scaler.unscale_(optimizer)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad(set_to_none=False)
