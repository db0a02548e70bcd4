"""Temperature scaling, so that a timid model and a cocksure one can be averaged fairly."""

import numpy as np
from scipy.special import softmax

from kagglebot.arrays import Array

_FLOOR = 1e-6  # a forest's zero is not certainty


def log_chances(probabilities: Array) -> Array:
    return np.log(probabilities + _FLOOR)


def sharpen(probabilities: Array, power: float) -> Array:
    return softmax(log_chances(probabilities) * np.float32(power), axis=1)


def best_power(probabilities: Array, truth: Array) -> float:
    """The power with the least log loss, by Newton's method: that loss is convex in it."""
    logits = log_chances(probabilities)
    true_logit = logits[np.arange(len(truth)), truth].mean()
    power = 1.0
    for _ in range(8):
        chances = sharpen(probabilities, power)
        mean = np.einsum("ij,ij->i", chances, logits)
        curvature = (np.einsum("ij,ij,ij->i", chances, logits, logits) - mean**2).mean()
        step = float(np.clip((mean.mean() - true_logit) / max(curvature, 1e-9), -0.7, power / 2))
        power -= step
        if abs(step) < 0.03:
            break
    return float(np.clip(power, 0.2, 4))
