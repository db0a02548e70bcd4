"""Mixed precision, only where the hardware makes it faster."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch

_FLOAT16_LOSS_SCALE = 256.0


@dataclass(frozen=True)
class Precision:
    device: str
    dtype: torch.dtype = torch.float32

    @classmethod
    def fastest(cls, device: str) -> "Precision":
        if device == "cuda":
            major, _ = torch.cuda.get_device_capability()
            # Not is_bf16_supported(), which says yes on a T4, where it is emulated.
            return cls(device, torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else torch.float32)
        if device == "cpu" and any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16")):
            return cls(device, torch.bfloat16)
        return cls(device)

    @property
    def loss_scale(self) -> float:
        """Keeps float16 gradients above zero. It is fixed because adapting it means waiting for the device."""
        return _FLOAT16_LOSS_SCALE if self.dtype == torch.float16 else 1.0

    def autocast(self) -> AbstractContextManager[object]:
        return nullcontext() if self.dtype == torch.float32 else torch.autocast(self.device, self.dtype)
