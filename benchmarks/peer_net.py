"""One net of Chris Deotte's winning Digit Recognizer entry, with kagglebot's precision and memory format."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from kagglebot.models.networks import loop
from kagglebot.models.networks.augment import Augment, Distortions
from kagglebot.models.networks.batches import as_inputs, channels_last, training_batches
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness

BATCH = 64


def build(classes: int) -> nn.Module:
    def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, kernel, stride, padding), nn.ReLU(), nn.BatchNorm2d(outputs)]

    layers = []
    for inputs, width in ((1, 32), (32, 64)):
        layers += [*convolution(inputs, width, 3), *convolution(width, width, 3), *convolution(width, width, 5, 2, 2)]
        layers.append(nn.Dropout(0.4))
    return nn.Sequential(*layers, *convolution(64, 128, 4), nn.Flatten(), nn.Dropout(0.4), nn.Linear(128, classes))


def fit_and_predict(train: np.ndarray, labels: np.ndarray, test: np.ndarray, epochs: int, device: str) -> np.ndarray:
    """It is given our batching and augmentation too, which are faster than a DataLoader's."""
    torch.manual_seed(0)
    random, precision = Randomness(0, device), Precision.fastest(device)
    images, test_images = (torch.tensor(rows, device=device).view(-1, 1, 28, 28) for rows in (train, test))
    rows = random.permutation(len(labels))[: len(labels) * 9 // 10]
    augment = Augment(Distortions(rotation=15, zoom=0.15, shift=0.1), 28, 28, random)
    targets = torch.tensor(labels, device=device)[rows]
    batches = training_batches(images[rows], targets, BATCH, random)
    network = build(int(labels.max()) + 1).to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    for epoch in range(epochs):
        optimizer.param_groups[0]["lr"] = 1e-3 * 0.95**epoch
        for _ in range(len(rows) // BATCH):
            batch, truth = next(batches)
            inputs = channels_last(augment(as_inputs(batch), 1))
            with precision.autocast():
                loss = functional.cross_entropy(network(inputs), truth)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    test_batches = (channels_last(as_inputs(batch)) for batch in test_images.split(256))
    return loop.predict(network, test_batches, precision).argmax(dim=1).cpu().numpy()
