"""The models by name. Listing them imports none."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kagglebot.errors import InputError

if TYPE_CHECKING:
    from kagglebot.models.base import Model


class Listed(NamedTuple):
    location: str
    description: str


MODELS = {
    "convnet": Listed("convnet.ConvNet", "A modern small network that grows to fill the budget"),
    "lenet5": Listed("lenet5.LeNet5", "Two convolutions with max-pooling, then a tanh layer"),
    "lenet5-1998": Listed("lenet5_1998.LeNet1998", "LeCun et al.'s original: sparse C3, RBF output, 60,000 parameters"),
    "stacked-cnn": Listed("stacked_cnn.StackedCnn", "LeNet pre-trained layer by layer as sparse autoencoders"),
    "mlp": Listed("mlp.Mlp", "One hidden layer of 500 tanh units"),
    "rf": Listed("rf.RandomForest", "A random forest on the CPU's cores"),
}


def load_model(name: str) -> "type[Model]":
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name].location.partition(".")
    return getattr(import_module(f"kagglebot.models.{module}"), attribute)
