"""Settings drawn around a member's own."""

import numpy as np

from kagglebot.models.base import Model, Span
from kagglebot.training.members import Trained

_SPREAD = 0.15
"""Of a step, as a part of the span's width in logs."""
_SWITCH_CHANCE = 0.25


def as_asked(member: Trained) -> Model:
    """Its model, with the parameters that a trial or the budget settled open again."""
    return type(member.model).model_validate(member.card.asked)


def drawn_around(member: Trained, random: np.random.Generator) -> Model:
    params = dict(member.card.asked)
    for name, knob in member.model.knobs.items():
        value = getattr(member.model, name)
        if isinstance(knob, Span):
            moved = np.clip(max(value, knob.low) * (knob.high / knob.low) ** random.normal(0, _SPREAD), *knob)
            params[name] = round(moved) if isinstance(knob.low, int) else float(f"{moved:.2g}")
        elif random.random() < _SWITCH_CHANCE:
            others = [choice for choice in knob if choice != value]
            params[name] = others[random.integers(len(others))]
    return type(member.model).model_validate(params)
