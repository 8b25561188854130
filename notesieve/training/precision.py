"""Trains in mixed precision, where the hardware has it."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """On a CPU that only emulates bfloat16 it is slower than float32, so it stays off."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.float16 if _needs_float16(device) else torch.bfloat16)
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def loss_scaler(device: torch.device) -> torch.GradScaler:
    """Keeps float16 gradients from rounding to zero. It does nothing at other precisions."""
    return torch.GradScaler(device.type, enabled=_needs_float16(device))


def _needs_float16(device: torch.device) -> bool:
    return device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)
