import numpy as np
import pytest
import torch

from kagglebot.models.lenet5 import LeNet5
from kagglebot.models.mlp import Mlp
from kagglebot.models.networks import loop
from kagglebot.models.networks.batches import channels_last
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness


@pytest.mark.parametrize("kind", [Mlp, LeNet5])
def test_same_loss_gradients_and_rmsprop_steps_as_the_symbolic_graph(kind):
    from benchmarks.theano_reference import compile_network

    random = np.random.default_rng(0)
    # Noise, because a blank background ties in max-pooling, and the libraries break such ties differently.
    images, labels = random.random((6, 1, 28, 28), np.float32), random.integers(10, size=6)
    model = kind(l1=1e-5, l2=1e-4, learning_rate=0.001, optimizer="rmsprop", label_smoothing=0)
    network = model.build((1, 28, 28), tuple("0123456789"), Randomness(0, "cpu")).to(memory_format=torch.channels_last)
    ours = list(network.parameters())
    for parameter in ours:
        parameter.data.copy_(torch.from_numpy(random.normal(0, 0.05, parameter.shape)))
    values = [parameter.detach().numpy().copy() for parameter in ours]
    reference = compile_network(values, (1, 28, 28), model.l1, model.l2, mode="FAST_COMPILE")
    batch, precision = (channels_last(torch.from_numpy(images)), torch.from_numpy(labels)), Precision("cpu")
    optimizers = model.optimizers(ours, precision)

    for _ in range(2):  # the second step depends on RMSprop's memory
        loss, *gradients = reference.step(images.reshape(6, -1).T, labels)
        assert model.loss(network)(network(batch[0]), batch[1]).item() == pytest.approx(loss, rel=1e-4)
        loop.train(network, iter([batch]), model.loss(network), optimizers, precision, steps=1)
        for parameter, gradient, moved in zip(ours, gradients, reference.parameters, strict=True):
            np.testing.assert_allclose(parameter.grad, gradient, rtol=1e-3, atol=2e-5)
            np.testing.assert_allclose(parameter.detach(), moved.get_value(), atol=2e-5)
