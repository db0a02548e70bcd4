"""The training rows that were answered worst, in a form that a person can judge."""

import io
import textwrap
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kagglebot.arrays import Array
from kagglebot.report.charts import data_address
from kagglebot.report.section import amount
from kagglebot.task.table import Table
from kagglebot.task.target import Target
from kagglebot.task.task import Task

_MOST_IMAGES = 24
_MOST_ROWS = 8
_THUMBNAIL = (128, 128)
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Example:
    row: str
    """How to find it in the train file."""
    truth: str
    given: str
    chance: float | None
    """That was given to the truth."""
    image: str | None
    text: str | None


def examples(
    task: Task, target: Target, rows: Array, given: Array, badness: Array, chances: Array | None
) -> list[Example]:
    """`target` and the arrays cover the training `rows`. One with no badness is right."""
    features, file = task.features, task.train_file
    worst = np.argsort(-badness, kind="stable")[: _MOST_ROWS if isinstance(features, Table) else _MOST_IMAGES]

    def example(place: int) -> Example:
        row, pair = rows[place], (target.truth[place], given[place])
        line, image, text = file.used[row], None, None
        if not isinstance(features, Table):
            image = _thumbnail(features.train[rows[[place]]][0])
        elif features.documents:
            text = "".join(textwrap.wrap(features.documents[row], _LONGEST_TEXT, max_lines=1, placeholder="…"))
        truth, answer = (target.classes[one] if target.classes else amount(one) for one in pair)
        name = f"row {line + 1:,}" if file.ids is None else f"{file.id_name} {file.ids.iloc[line]}"
        return Example(name, truth, answer, None if chances is None else float(chances[place]), image, text)

    return [example(place) for place in worst if badness[place] > 0]


def _thumbnail(pixels: Array) -> str:
    """From channels × height × width."""
    picture, packed = Image.fromarray(pixels[0] if len(pixels) < 3 else pixels[:3].transpose(1, 2, 0)), io.BytesIO()
    picture.thumbnail(_THUMBNAIL)
    picture.save(packed, "PNG")
    return data_address("image/png", packed.getvalue())
