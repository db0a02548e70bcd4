"""Layers that the classic networks share."""

from torch import nn

from kagglebot.models.networks.randomness import Dropout, Randomness


def glorot(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    nn.init.xavier_uniform_(layer.weight)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def tanh_classifier(
    inputs: int, hidden: int, classes: int, dropout: tuple[float, float], random: Randomness
) -> list[nn.Module]:
    """A tanh layer, then logits that start at zero. Dropout acts on each layer's input."""
    output = nn.Linear(hidden, classes)
    nn.init.zeros_(output.weight)
    nn.init.zeros_(output.bias)
    first, second = (Dropout(rate, random) for rate in dropout)
    return [nn.Flatten(), first, glorot(nn.Linear(inputs, hidden)), nn.Tanh(), second, output]
