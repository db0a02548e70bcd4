"""Settings that each training thread needs."""

import torch


def tune_this_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # running means of dead inputs' gradients decay into very slow numbers
    # Freeing one large block raises glibc's thresholds, so it stops unmapping each step's tensors.
    torch.empty(31 << 20, dtype=torch.uint8)
