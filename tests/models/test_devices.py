import numpy as np
import pytest
import torch

from kagglebot.models.base import Context
from kagglebot.models.catalog import load_model
from kagglebot.models.devices import choose_device
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.replay import EAGER_STEPS
from kagglebot.models.networks.training import Training
from kagglebot.options import Device
from tests import samples

NETWORKS = [name for name in samples.from_scratch("images") if name != "rf"]


def with_everything_on(name, data, device):
    extras = {"stacked-cnn": {"pretrain_steps": 3}, "mlp": {"dropout": (0.1, 0.1)}}.get(name, {})
    model = load_model(name, "images")(l1=1e-6, l2=1e-6, flip_horizontal=True, flip_vertical=True, bend=0.03, **extras)
    return Training(model.adapted(data, device), data, Context(device), batch_size=8)


class OneDevice(torch.overrides.TorchFunctionMode):
    """Fails where CUDA would: the meta device alone lets some mixed operations pass."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        given = torch.utils._pytree.tree_leaves((arguments, options))
        devices = {one.device.type for one in given if isinstance(one, torch.Tensor) and one.ndim}
        assert len(devices) < 2 or function.__name__ == "_has_compatible_shallow_copy_type", function
        return function(*arguments, **(options or {}))


@pytest.mark.parametrize("name", NETWORKS)
def test_training_leaves_no_tensor_behind_and_reads_none_back(name, monkeypatch):
    """Tensors on the meta device have no values, so any round trip to the host raises."""
    generator = torch.Generator
    monkeypatch.setattr(torch, "Generator", type("OnCpu", (), {"__new__": lambda _, device="cpu": generator()}))
    with OneDevice():
        training = with_everything_on(name, samples.first_fold(*samples.digits(160))[0], "meta")
        assert len(training.train(2, lambda step: True)) == 2
    assert all(parameter.grad.is_meta for parameter in training.network.parameters())


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_takes_cuda_then_mps_then_the_cpu(cuda, mps, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device(Device.AUTO) == chosen


@pytest.mark.parametrize(
    ("capability", "dtype"),
    [((6, 0), torch.float32), ((7, 5), torch.float16), ((9, 0), torch.bfloat16)],
    ids=["P100", "T4", "H100"],
)
def test_precision_suits_the_card(capability, dtype, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert Precision.fastest("cuda").dtype == dtype


@pytest.mark.gpu
@pytest.mark.parametrize("name", NETWORKS)
def test_the_gpu_learns_as_the_cpu_does(name):
    data, truth = samples.first_fold(*samples.digits(4100))
    model = load_model(name, "images")(epochs=5).adapted(data, "cpu")
    on_cpu, on_gpu = (model.fit(data, Context(device)).validation.argmax(axis=1) for device in ("cpu", "cuda"))
    assert np.mean(on_gpu == truth) == pytest.approx(np.mean(on_cpu == truth), abs=0.03)


@pytest.mark.gpu
@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_on_the_gpu_never_waits_for_it(name):
    training = with_everything_on(name, samples.first_fold(*samples.digits(400))[0], "cuda")

    def forbid_waiting(step):
        torch.cuda.set_sync_debug_mode("error" if step > EAGER_STEPS else "default")
        return True

    try:
        assert len(training.train(9, forbid_waiting)) == 9
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.gpu
@pytest.mark.parametrize("name", NETWORKS)
def test_a_replayed_step_learns_as_one_that_python_launches(name, monkeypatch):
    """The schedule, the optimiser's count and the random numbers must all move on inside the graph."""
    monkeypatch.setattr(Precision, "fastest", lambda device: Precision(device))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    data = samples.first_fold(*samples.digits(400))[0]
    replayed = with_everything_on(name, data, "cuda").train(10, lambda step: True)
    monkeypatch.setattr(load_model(name, "images"), "replayable", False)
    launched = with_everything_on(name, data, "cuda").train(10, lambda step: True)
    torch.testing.assert_close(replayed, launched, rtol=0.02, atol=0)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_run_trains_jobs_side_by_side_on_the_gpu(dtype, cli, monkeypatch):
    monkeypatch.setattr(Precision, "fastest", lambda device: Precision(device, dtype))
    result = cli("run", "practice-digits", "--device", "cuda", "--budget", "8s", "--json").json
    assert result["members"][0]["device"] == "cuda"
    assert len(result["members"][0]["folds"]) > 1
    assert result["public_score"] > 0.985
