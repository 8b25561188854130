"""Cuts layers and feed-forward units out of a BERT tagger, and puts ReLU in the place of GELU.

Between two integer products ReLU costs nothing, as it is the clipping that rounding to 8 bits does anyway.
"""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

Inputs = dict[str, torch.Tensor]

_RIDGE = 1e-3


@torch.no_grad()
def cut(whole: Any, layers: int, width: int, sample: Sequence[Inputs]) -> tuple[Any, list[int]]:
    """The smaller network, and which of the layers it has kept."""
    kept = list(range(whole.config.num_hidden_layers))
    wanted = _log_probabilities(whole, sample)
    while len(kept) > layers:
        choices = ([index for index in kept if index != dropped] for dropped in kept)
        kept = max(choices, key=lambda some: _agreement(wanted, _with_layers(whole, some), sample))
    network = _with_layers(whole, kept)
    network.config.update({"intermediate_size": width, "hidden_act": "relu"})
    for layer in network.bert.encoder.layer:
        _narrow(layer, width, _inputs_of(layer.intermediate, network, sample))
    return network, kept


def _with_layers(whole: Any, kept: Sequence[int]) -> Any:
    network = copy.deepcopy(whole)
    network.bert.encoder.layer = nn.ModuleList(network.bert.encoder.layer[index] for index in kept)
    network.config.num_hidden_layers = len(kept)
    return network


def _log_probabilities(network: Any, sample: Sequence[Inputs]) -> torch.Tensor:
    return torch.cat([network(**inputs).logits[inputs["attention_mask"] == 1] for inputs in sample]).log_softmax(-1)


def _agreement(wanted: torch.Tensor, network: Any, sample: Sequence[Inputs]) -> float:
    return float((wanted.exp() * _log_probabilities(network, sample)).sum())


def _inputs_of(module: nn.Module, network: Any, sample: Sequence[Inputs]) -> torch.Tensor:
    seen: list[torch.Tensor] = []
    with module.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[0].flatten(0, 1))):
        _log_probabilities(network, sample)
    return torch.cat(seen)


def _narrow(layer: Any, width: int, inputs: torch.Tensor) -> None:
    """Keeps the units that move the output most, and solves for the weights with which they best stand in for all."""
    expand, contract = layer.intermediate.dense, layer.output.dense
    units = layer.intermediate(inputs)
    wanted = contract(units)
    kept = (units.std(0) * contract.weight.norm(dim=0)).topk(width).indices
    expand.weight, expand.bias = nn.Parameter(expand.weight[kept]), nn.Parameter(expand.bias[kept])
    layer.intermediate.intermediate_act_fn = nn.ReLU()

    units = nn.functional.pad(layer.intermediate(inputs), (0, 1), value=1)
    solved = torch.linalg.solve(units.T @ units + _RIDGE * len(units) * torch.eye(width + 1), units.T @ wanted)
    contract.weight, contract.bias = nn.Parameter(solved[:-1].T.contiguous()), nn.Parameter(solved[-1].clone())
