"""The models by name. Listing them imports none."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kagglebot.errors import InputError

if TYPE_CHECKING:
    from kagglebot.models.base import Model


class Listed(NamedTuple):
    description: str
    images: str | None = None
    """The module and class of its form for images, if it has one."""
    tables: str | None = None


MODELS = {
    "convnet": Listed("Images: a modern small network that grows to fill the budget", "convnet.ConvNet"),
    "lenet5": Listed("Images: two convolutions with max-pooling, then a tanh layer", "lenet5.LeNet5"),
    "lenet5-1998": Listed("Images: LeCun et al.'s original, with sparse C3 and RBF output", "lenet5_1998.LeNet1998"),
    "stacked-cnn": Listed("Images: LeNet pre-trained as sparse autoencoders", "stacked_cnn.StackedCnn"),
    "mlp": Listed("Images: one hidden layer of 500 tanh units", "mlp.Mlp"),
    "rf": Listed("Images and tables: a random forest", "rf.RandomForest", "tables.forests.RandomForest"),
    "extra-trees": Listed("Tables: a forest with random splits", tables="tables.forests.ExtraTrees"),
    "lightgbm": Listed("Tables: boosted trees, grown leaf by leaf", tables="tables.lightgbm_trees.LightGbm"),
    "catboost": Listed("Tables: boosted symmetric trees", tables="tables.catboost_trees.CatBoost"),
    "xgboost": Listed("Tables: boosted trees, grown level by level", tables="tables.xgboost_trees.XgBoost"),
    "tabm": Listed("Tables: several MLPs that share their weights", tables="tables.tabm.TabM"),
    "linear": Listed("Tables: logistic or ridge regression", tables="tables.linear.Linear"),
    "kernel": Listed("Small tables: kernel ridge regression", tables="tables.kernel.Kernel"),
    "seasonal": Listed("Forecasts: trend, seasons and holidays", tables="tables.seasonal.Seasonal"),
    "tfidf": Listed("Text: a linear model on word or character n-grams", tables="tables.tfidf.TfIdf"),
    "backbone": Listed("Photos, pretrained: a timm network, frozen or fine-tuned", "pretrained.backbone.Backbone"),
    "sentences": Listed("Text, pretrained: a linear model on embeddings", tables="pretrained.sentences.Sentences"),
    "sentence-kernel": Listed(
        "Little text, pretrained: a kernel on embeddings", tables="pretrained.sentences.SentenceKernel"
    ),
}


def find_model(name: str) -> Listed:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are {', '.join(MODELS)}, or your own, as my.py:Name.")
    return MODELS[name]


def models_for(kind: str) -> list[str]:
    """`kind` is "images" or "tables"."""
    return [name for name, listed in MODELS.items() if getattr(listed, kind)]


def load_model(name: str, kind: str) -> "type[Model]":
    if not (location := getattr(find_model(name), kind)):
        raise InputError(f"Model {name} does not take {kind}. Those that do are {', '.join(models_for(kind))}.")
    module, _, attribute = location.rpartition(".")
    return getattr(import_module(f"kagglebot.models.{module}"), attribute)


def own_model(code: object, kind: str) -> "type[Model]":
    """The model that runs a user's class."""
    if any(base.__module__ == "torch.nn.modules.module" for base in getattr(code, "__mro__", ())):
        from kagglebot.models.own.networks import ImageModule, TableModule

        return ImageModule if kind == "images" else TableModule
    from kagglebot.models.own.estimators import ImageEstimator, TableEstimator

    return ImageEstimator if kind == "images" else TableEstimator
