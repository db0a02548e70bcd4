"""The classic MLP and LeNet as Theano-style symbolic graphs, in PyTensor. Shares no code with kagglebot's networks.

Examples lie along the last axis, so that cutting patches copies whole rows and a convolution is one matrix product.
"""

from dataclasses import dataclass

import numpy as np
import pytensor
import pytensor.tensor as pt
from numpy.lib.stride_tricks import sliding_window_view
from pytensor.tensor.special import log_softmax

Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Compiled:
    parameters: list[pt.TensorVariable]
    step: pytensor.compile.Function
    """From pixels × examples and labels to the loss and every gradient, taking one RMSprop step."""
    predict: pytensor.compile.Function


def first_weights(shapes: list[tuple[int, ...]], random: np.random.Generator) -> list[np.ndarray]:
    """Each layer's weights, then its biases: Glorot-uniform, and zero for the output layer."""
    values = []
    for shape in shapes:
        bound = 0 if shape is shapes[-1] else np.sqrt(6 / ((shape[0] + shape[1]) * np.prod(shape[2:])))
        values += [random.uniform(-bound, bound, shape).astype(np.float32), np.zeros(shape[0], np.float32)]
    return values


def convolve_and_pool(
    maps: pt.TensorVariable, shape: Shape, filters: pt.TensorVariable
) -> tuple[pt.TensorVariable, Shape]:
    count, _, side, _ = filters.get_value().shape
    windows = sliding_window_view(np.arange(np.prod(shape)).reshape(shape), (side, side), axis=(1, 2))
    height, width = windows.shape[1] // 2, windows.shape[2] // 2
    # The four places of each pooled square come first, so pooling is a maximum over one axis.
    places = windows.reshape(shape[0], height, 2, width, 2, side, side).transpose(0, 5, 6, 2, 4, 1, 3)
    patches = maps[places.ravel()].reshape((shape[0] * side * side, -1))
    responses = pt.dot(filters.reshape((count, -1)), patches)
    return responses.reshape((count, 4, -1)).max(axis=1), (count, height, width)


def compile_network(values: list[np.ndarray], shape: Shape, l1: float, l2: float, mode: str | None = None) -> Compiled:
    """A layer with 4-dimensional weights convolves and pools; any other is dense."""
    parameters = [pytensor.shared(value) for value in values]
    pixels, labels = pt.fmatrix("pixels"), pt.lvector("labels")
    *hidden_layers, (output_weights, output_bias) = zip(parameters[::2], parameters[1::2], strict=True)
    flow = pixels
    for weights, bias in hidden_layers:
        if weights.ndim == 4:
            pooled, shape = convolve_and_pool(flow, shape, weights)
            flow = pt.tanh(pooled + bias[:, None]).reshape((int(np.prod(shape)), -1))
        else:
            flow = pt.tanh(pt.dot(weights, flow) + bias[:, None])
    logits = pt.dot(output_weights, flow) + output_bias[:, None]
    loss = -log_softmax(logits, axis=0)[labels, pt.arange(labels.shape[0])].mean()
    for weights in parameters[::2]:
        loss += np.float32(l1) * abs(weights).sum() + np.float32(l2) * (weights**2).sum()

    gradients, updates = pytensor.grad(loss, parameters), []
    for parameter, gradient in zip(parameters, gradients, strict=True):
        squares = pytensor.shared(np.zeros_like(parameter.get_value()))
        new_squares = np.float32(0.9) * squares + np.float32(0.1) * gradient**2
        moved = parameter - np.float32(0.001) * gradient / pt.sqrt(new_squares + np.float32(1e-6))
        updates += [(squares, new_squares), (parameter, moved)]
    step = pytensor.function([pixels, labels], [loss, *gradients], updates=updates, mode=mode)
    return Compiled(parameters, step, pytensor.function([pixels], logits.argmax(axis=0), mode=mode))


def fit_and_predict(name: str, train: np.ndarray, labels: np.ndarray, test: np.ndarray, epochs: int) -> np.ndarray:
    """For 28×28 grey images, with the write-up's layers, batch sizes and penalties."""
    classes, random = int(labels.max()) + 1, np.random.default_rng(0)
    shapes, batch, l2 = {
        "mlp": ([(500, 784), (classes, 500)], 20, 1e-4),
        "lenet5": ([(20, 1, 5, 5), (50, 20, 5, 5), (500, 800), (classes, 500)], 500, 0),
    }[name]
    network = compile_network(first_weights(shapes, random), (1, 28, 28), 0, l2)

    def columns(rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(rows.T, np.float32) / 255

    for _ in range(epochs):
        for rows in np.array_split(random.permutation(len(labels)), len(labels) // batch):
            network.step(columns(train[rows]), labels[rows])
    return np.concatenate([network.predict(columns(rows)) for rows in np.array_split(test, 1 + len(test) // 500)])
