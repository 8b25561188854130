"""Turns the `device` setting into a device that is there and works."""

import ctypes
import logging
import re

from notesieve.shared.errors import BackendError, ConfigError
from notesieve.shared.light import FULL_INSTALL

logger = logging.getLogger(__name__)


def resolve_device(device: str) -> str:
    """Returns `cpu` or `cuda:N`. Only `auto` goes on to the CPU, and it says why if the machine has a GPU's driver."""
    asked = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", device)
    if not asked:
        raise ConfigError(f"the device must be auto, cpu, cuda or cuda:N, not {device!r}")
    if device == "cpu" or (device == "auto" and not _has_driver()):
        return "cpu"
    try:
        return _started_gpu(int(asked[1] or 0), device)
    except (ConfigError, BackendError) as reason:
        if device != "auto":
            raise
        logger.warning("the CPU will be used, as %s", reason)
        return "cpu"


def _has_driver() -> bool:
    """With no driver there is no need to spend seconds importing torch."""
    for driver in ("libcuda.so.1", "nvcuda.dll"):
        try:
            ctypes.CDLL(driver)
        except OSError:
            continue
        return True
    return False


def _started_gpu(index: int, asked: str) -> str:
    gpu = f"cuda:{index}"
    try:
        count = _gpu_count()
    except ModuleNotFoundError as missing:
        subject = "this machine's GPU" if asked == "auto" else f"the device {asked}"
        raise ConfigError(f"{subject} needs {missing.name}: {FULL_INSTALL}") from None
    if index >= count:
        wanted = "a GPU's driver is installed" if asked == "auto" else f"the device {asked} was asked for"
        raise ConfigError(f"{wanted}, but this machine has {count} usable CUDA devices")
    try:
        _run_a_kernel(gpu)
    except Exception as failure:  # not all of what torch raises as CUDA starts is a RuntimeError
        cause = str(failure).strip().partition("\n")[0]
        raise BackendError(f"torch can't run on the GPU {gpu} ({cause})") from failure
    return gpu


def _gpu_count() -> int:
    if not _has_driver():
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _run_a_kernel(gpu: str) -> None:
    """A card is counted even if it is full, or taken, or if this build of torch has no kernels for it."""
    import torch

    ones = torch.ones(8, 8, dtype=torch.float16, device=gpu)
    (ones @ ones).sum().item()
