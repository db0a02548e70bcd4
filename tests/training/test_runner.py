from types import SimpleNamespace

import pytest
import torch

from kagglebot.models.catalog import load_model
from kagglebot.models.networks import threads
from kagglebot.training.runner import Runner
from tests import samples


@pytest.mark.parametrize(("name", "on_each"), [("convnet", 5), ("backbone", 1)])
def test_a_wave_is_spread_evenly_over_two_gpus(name, on_each, monkeypatch):
    """The GPUs are pretended."""
    chosen = []
    pretended = SimpleNamespace(device_count=lambda: 2, set_device=chosen.append, set_stream=lambda stream: None)
    monkeypatch.setattr(torch, "cuda", pretended)
    monkeypatch.setattr(threads, "_stream", lambda lane: None)
    runner, model = Runner(samples.task_of(*samples.digits(200)), None, "cuda"), load_model(name, "images")()
    runner.try_out(model, [lambda bench, context: threads.tune_this_thread(context)] * runner.lanes(model))
    assert sorted(chosen) == [0] * on_each + [1] * on_each
