"""What stacked-cnn's pre-training gives over random first weights, with 500 labels and with all.

python -m benchmarks.pretraining DATA_FOLDER

Pre-training may see every training image; fine-tuning sees only the labelled ones. Scores are on validation folds.
"""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from kagglebot.models.base import Context
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.stacked_cnn import StackedCnn
from kagglebot.task.task import Task
from kagglebot.task.understand import understand
from kagglebot.training.folds import image_fold

FOLDS = 4


def accuracy(task: Task, fold: int, labels: int | None, **params: float) -> float:
    whole = image_fold(task, fold)
    rows = Randomness(fold, "cpu").permutation(len(whole.truth))[:labels].numpy()
    data = replace(whole, features=whole.features.at(rows), truth=whole.truth[rows], test=whole.test.at(slice(1)))

    class SeesEveryImage(StackedCnn):
        def pretrain(self, network: nn.Module, images: Tensor, random: Randomness) -> None:
            super().pretrain(network, torch.from_numpy(whole.features[:]), random)

    fit = SeesEveryImage(**params).adapted(data, "cpu").fit(data, Context(seed=fold))
    return task.targets[0].at(task.split.folds == fold).score(fit.validation.argmax(axis=1))


def main() -> None:
    task = understand(Path(sys.argv[1]), None)
    print("| Labels | Augmentation | Random start | Pre-trained | Gain, in points |\n|---|---|---|---|---|")
    with ThreadPoolExecutor(2) as pool:
        for labels, epochs, augment in ((500, 60, False), (500, 60, True), (None, 8, True)):
            jobs = [
                [
                    pool.submit(accuracy, task, fold, labels, epochs=epochs, augment=augment, **start)
                    for fold in range(FOLDS)
                ]
                for start in ({"pretrain_steps": 0}, {})
            ]
            plain, pretrained = ([job.result() for job in group] for group in jobs)
            gains = [100 * (after - before) for before, after in zip(plain, pretrained, strict=True)]
            gain = f"{statistics.mean(gains):+.2f} ± {statistics.stdev(gains) / FOLDS**0.5:.2f}"
            scores = f"{statistics.mean(plain):.2%} | {statistics.mean(pretrained):.2%}"
            print(f"| {labels or 'all'} | {'on' if augment else 'off'} | {scores} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
