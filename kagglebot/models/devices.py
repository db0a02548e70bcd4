"""Which device trains."""

from kagglebot.errors import InputError
from kagglebot.options import Device


def choose_device(asked: Device, wanted: bool = True) -> str:
    """`wanted` is whether any model could use an accelerator: if none could, PyTorch need not load."""
    if asked is Device.CPU or (asked is Device.AUTO and not wanted):
        return "cpu"
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked is Device.AUTO:
        return next(device for device, is_there in present.items() if is_there)
    if not present[asked]:
        raise InputError(f"PyTorch {torch.__version__} finds no {asked} device here. Use --device auto or cpu.")
    return str(asked)


def gpu_count() -> int:
    import torch

    return torch.cuda.device_count()
