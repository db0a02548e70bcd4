"""Settings that each training thread needs."""

from functools import cache

import torch

from kagglebot.models.base import Context


def tune_this_thread(context: Context) -> None:
    torch.set_num_threads(context.threads)
    torch.set_flush_denormal(True)  # running means of dead inputs' gradients decay into very slow numbers
    # Freeing one large block raises glibc's thresholds, so it stops unmapping each step's tensors.
    torch.empty(31 << 20, dtype=torch.uint8)
    if context.device == "cuda":
        torch.cuda.set_device(context.lane % torch.cuda.device_count())
        torch.cuda.set_stream(_stream(context.lane))


def wait_for(device: str) -> None:
    """Until this thread's work is done, whatever the other jobs are doing."""
    if device in ("cuda", "mps"):
        (torch.cuda.current_stream() if device == "cuda" else torch.mps).synchronize()


@cache
def _stream(lane: int) -> torch.cuda.Stream:
    return torch.cuda.Stream()
