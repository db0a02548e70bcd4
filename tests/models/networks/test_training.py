"""Each parameter does what it says."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from kagglebot.models.base import Context
from kagglebot.models.lenet5 import LeNet5
from kagglebot.models.mlp import Mlp
from kagglebot.models.networks.batches import training_batches
from kagglebot.models.networks.optimizers import Adam
from kagglebot.models.networks.patience import Patience
from kagglebot.models.networks.randomness import Dropout, Randomness
from kagglebot.models.networks.training import Training
from kagglebot.pictures import Stock
from tests import samples


@pytest.fixture(scope="module")
def data():
    return samples.first_fold(*samples.digits(400))[0]


def trained(data, **params):
    model = Mlp(**{"epochs": 5, "hidden": 32, "augment": False, **params}).adapted(data, "cpu")
    training = Training(model, data, Context(), model.batch_size)
    return training.fit(), next(training.network.parameters()).detach()


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_penalty_shrinks_the_weights(penalty, data):
    assert trained(data, **{penalty: 0.01})[1].abs().median() < trained(data)[1].abs().median() / 2


@pytest.mark.parametrize(
    "params", [{"rotation": 5}, {"dropout": (0.3, 0)}, {"dropout": (0, 0.3)}, {"decay": False}, {"bend": 0.05}], ids=str
)
def test_a_parameter_reaches_the_training(params, data):
    assert not np.allclose(trained(data, **params)[0].test, trained(data)[0].test, atol=1e-3)


@pytest.mark.parametrize("layer", range(4))
def test_dropout_acts_on_each_layer_in_training_and_never_in_predicting(layer):
    rates = tuple(0.5 * (place == layer) for place in range(4))
    network = LeNet5(dropout=rates).build((1, 28, 28), tuple("01"), Randomness(0, "cpu"))
    nn.init.normal_(network[-1].weight)
    images = torch.rand(2, 1, 28, 28)
    assert not torch.equal(network.train()(images), network(images))
    assert torch.equal(network.eval()(images), network(images))


def test_dropout_is_inverted():
    outputs = Dropout(0.25, Randomness(0, "cpu"))(torch.ones(20_000))
    assert (outputs == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert outputs.mean() == pytest.approx(1, abs=0.02)


def test_adam_is_pytorchs():
    ours, theirs = (torch.linspace(-1, 2, 5).requires_grad_() for _ in range(2))
    optimizer, reference = Adam([ours], 0.1), torch.optim.Adam([theirs], 0.1, betas=(0.9, 0.99))
    for _ in range(5):
        ours.grad, theirs.grad = ours.detach() ** 3, theirs.detach() ** 3
        optimizer.step(1)
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)


def test_no_row_is_dropped_from_an_epoch():
    batches = training_batches(torch.zeros(10, 1, 2, 2), torch.arange(10), 4, Randomness(0, "cpu"))
    seen = torch.cat([labels for _, labels in islice(batches, 5)])
    assert seen.bincount().tolist() == [2] * 10


@pytest.mark.parametrize(
    ("errors", "last_step", "best_step"),
    [([0.5, 0.6, 0.6, 0.6], 40, 10), ([0.5, 0.5, 0.4, 0.5, 0.5, 0.5], 60, 30), ([0.5, 0.5, 0.499, 0.5], 40, 30)],
    ids=["no gain", "a real gain doubles the steps", "a slight gain is kept but buys nothing"],
)
def test_patience_stops_and_restores_the_best_weights(errors, last_step, best_step):
    network = nn.Linear(1, 1)
    patience = Patience(network, iter(errors).__next__, patience=40, steps_per_epoch=10)
    for step in range(1, 1000):
        nn.init.constant_(network.bias, step)
        if not patience.keep_going(step):
            break
    patience.restore_best(step)
    assert (step, network.bias.item()) == (last_step, best_step)


def test_early_stopping_never_looks_at_the_validation_rows(data):
    fit, weights = trained(data, epochs=500, patience=30)
    assert fit.facts["steps"] < 1000
    assert torch.equal(
        trained(replace(data, validation=Stock(255 - data.validation[:]).whole()), epochs=500, patience=30)[1], weights
    )


def test_running_out_of_memory_halves_the_batch(data):
    def refuse_large_batches(network, inputs):
        if len(inputs[0]) > 20:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    class Hungry(Mlp):
        def build(self, *arguments):
            network = super().build(*arguments)
            network.register_forward_pre_hook(refuse_large_batches)
            return network

    assert Hungry(epochs=1, batch_size=64).adapted(data, "cpu").fit(data, Context()).facts["batch_size"] <= 16
