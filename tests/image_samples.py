"""Competitions of image files, made from the practice digits."""

import io
import zipfile

import numpy as np
import pandas as pd
from PIL import Image

from tests import samples


def pictures(count, side=28):
    images, labels = samples.digits(count)
    return [Image.fromarray(one[0]).resize((side, side)) for one in images], labels


def encoded(image, suffix=".png", **options):
    packed = io.BytesIO()
    image.save(packed, Image.registered_extensions()[suffix.lower()], **options)
    return packed.getvalue()


def by_id(count=60, tests=20, side=28, relabel=lambda labels: labels):
    """Its files by path. Both folders number their images from 0."""
    images, labels = pictures(count + tests, side)
    rows = pd.DataFrame({"id": [*range(count), *range(tests)], "label": relabel(labels)})
    files = {"train.csv": rows[:count], "solution.csv": rows[count:]}
    files["sample_submission.csv"] = rows[count:].assign(label=rows["label"][0])
    for role, number, image in zip(np.repeat(["train", "test"], [count, tests]), rows["id"], images, strict=True):
        files[f"{role}/{number}.png"] = encoded(image)
    return files


def zipped(files, role):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in [name for name in files if name.startswith(f"{role}/")]:
            archive.writestr(name.removeprefix(f"{role}/"), files.pop(name))
    return files | {f"{role}.zip": packed.getvalue()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.to_csv(index=False).encode())
    return folder
