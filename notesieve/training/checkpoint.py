"""Keeps the state of a training run after each epoch, so that an interrupted run can go on."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from notesieve.shared.errors import ConfigError


class Checkpoint:
    """`run` is everything that decides the result: a run goes on only from its own checkpoint."""

    def __init__(self, folder: Path, run: object) -> None:
        self._path = folder / "checkpoint.resume"
        self._run = hashlib.sha256(repr(run).encode()).hexdigest()

    def save(self, scores: list[float], network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"network/{name}": value.detach().cpu() for name, value in network.named_parameters()}
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": value.cpu() for name, value in state.items()}
        partial = self._path.with_suffix(".partial")
        save_file(tensors, partial, metadata={"run": self._run, "scores": json.dumps(scores)})
        partial.replace(self._path)

    def resume(self, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> list[float]:
        """Restores the network and the optimizer, and returns the score of each epoch that is done."""
        if not self._path.exists():
            return []
        try:
            with safe_open(self._path, framework="pt") as file:
                metadata = file.metadata()
        except SafetensorError:
            raise ConfigError(f"{self._path} is damaged; delete it to start again") from None
        if metadata["run"] != self._run:
            raise ConfigError(f"{self._path} is from a run with other notes or settings; delete it or change --out")
        weights: dict[str, torch.Tensor] = {}
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in load_file(self._path).items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value
                case ["optimizer", index, name]:
                    state.setdefault(int(index), {})[name] = value
        network.load_state_dict(weights, strict=False)  # buffers and second names of tied weights are not stored
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        scores: list[float] = json.loads(metadata["scores"])
        return scores

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
