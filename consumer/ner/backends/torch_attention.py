"""Attention over windows that lie end to end, in which each window attends to itself alone.

The CUDA kernels are called by their operators' names. torch's public `varlen_attn` has no kernel for cards before
Ampere, and on Hopper it prefers cuDNN, which builds and keeps a plan for each new shape.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

# Takes (positions, 3, heads, width), the windows' int32 bounds, and a length that no window exceeds. Gives (positions,
# heads, width). A window may be empty. A position past the last bound would be left as uninitialised memory.
Attend = Callable[[Tensor, Tensor, int], Tensor]

_AMPERE = (8, 0)


def attention_on(device: torch.device) -> Attend:
    if device.type == "cpu":
        return window_by_window
    return flash if torch.cuda.get_device_capability(device) >= _AMPERE else memory_efficient


def flash(projected: Tensor, bounds: Tensor, longest: int) -> Tensor:
    query, key, value = projected.unbind(1)
    outputs: tuple[Tensor, ...] = torch.ops.aten._flash_attention_forward.default(
        query, key, value, bounds, bounds, longest, longest, dropout_p=0.0, is_causal=False, return_debug_mask=False
    )
    return outputs[0]


def memory_efficient(projected: Tensor, bounds: Tensor, longest: int) -> Tensor:
    query, key, value = projected[None].unbind(2)  # this kernel wants them as a batch of one
    outputs: tuple[Tensor, ...] = torch.ops.aten._efficient_attention_forward.default(
        query, key, value, None, bounds, bounds, longest, longest, dropout_p=0.0, custom_mask_type=0
    )
    return outputs[0][0]


def window_by_window(projected: Tensor, bounds: Tensor, longest: int) -> Tensor:
    windows = (projected[start:stop].permute(1, 2, 0, 3) for start, stop in pairwise(bounds.tolist()))
    return torch.cat([functional.scaled_dot_product_attention(q, k, v).transpose(0, 1) for q, k, v in windows])
