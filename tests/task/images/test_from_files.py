import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from kagglebot.errors import InputError
from kagglebot.task.findings import Hints
from kagglebot.task.images import conversion, decoding
from kagglebot.task.images.decoding import Decoder
from kagglebot.task.understand import understand
from tests import samples
from tests.image_samples import by_id, encoded, pictures, write, zipped

DIGITS, LABELS = samples.digits(80)


def understood(files, decoder=None, **hints):
    return understand(write(Path("competition"), files), None, Hints(**hints), decoder)


def moved(files, rename):
    return {rename(name) if name.endswith(".png") else name: content for name, content in files.items()}


def with_ids(files, spell):
    return {name: one.assign(id=one["id"].map(spell)) if name.endswith(".csv") else one for name, one in files.items()}


def in_class_folders(files, place="train/{label}/{number}.png"):
    for number, label in files.pop("train.csv").to_numpy():
        files[place.format(label=label, number=number)] = files.pop(f"train/{number}.png")
    return files


def by_a_path_column(files):
    tables = {"train.csv": files["train.csv"], "test.csv": files["sample_submission.csv"][["id"]]}
    for name, table in tables.items():
        files[name] = table.assign(file=[f"..\\input\\{name[0:2]}\\{number}.png" for number in table["id"]])
    return moved(files, lambda name: f"all/{name[:2]}/{name.split('/')[1]}")


LAYOUTS = {
    "ids": lambda files: files,
    "ids with extensions": lambda files: with_ids(files, "{}.png".format),
    "ids with another extension": lambda files: with_ids(files, "{}.JPG".format),
    "ids that lost their zeros": lambda files: moved(files, lambda name: name.replace("/", "/000")),
    "zips": lambda files: zipped(zipped(files, "train"), "test"),
    "a zip beside its files": lambda files: files | zipped(dict(files), "train"),
    "deep folders": lambda files: moved(files, lambda name: "imgs/" + name.replace("/", "_images/a/")),
    "labels.csv": lambda files: {name.replace("train.csv", "labels.csv"): one for name, one in files.items()},
    "a column of paths": by_a_path_column,
    "class folders": in_class_folders,
    "zipped class folders": lambda files: zipped(in_class_folders(files), "train"),
    "class folders with no parent": lambda files: in_class_folders(files, "digits/{label}/a{number}.png"),
    "classes in the names": lambda files: in_class_folders(files, "train/{label}.{number}.png"),
    "a Mac's litter": lambda files: files | {"train/._0.png": b"x", "__MACOSX/train/1.png": b"x"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_each_row_its_own_image(layout):
    task = understood(LAYOUTS[layout](by_id()))
    (target,) = task.targets
    learned = zip(task.features.train[:], target.truth, strict=True)
    assert {image.tobytes(): int(target.classes[truth]) for image, truth in learned} == {
        image.tobytes(): label for image, label in zip(DIGITS[:60], LABELS, strict=False)
    }
    assert (task.features.test[task.test_order] == DIGITS[60:]).all()


def turned(image):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encoded(image.rotate(90), ".jpg", exif=exif, quality=98)


def as_ink_on_nothing(image):
    ink = Image.new("RGBA", image.size)
    ink.putalpha(image.point(lambda value: 255 - value))
    return encoded(ink)


@pytest.mark.parametrize(
    "save",
    [
        turned,
        as_ink_on_nothing,
        lambda image: encoded(image.convert("RGB").resize((84, 56))),
        lambda image: encoded(image.convert("P"), ".gif"),
        lambda image: encoded(image.convert("CMYK"), ".jpg", quality=98),
        lambda image: encoded(Image.fromarray(np.asarray(image).astype(np.uint16) * 16)),
    ],
    ids=["EXIF", "RGBA", "larger", "palette", "CMYK", "12 bits"],
)
def test_an_image_is_the_same_however_it_was_saved(save):
    task = understood(by_id() | {"train/0.png": save(pictures(1)[0][0])})
    assert task.features.train.shape[2:] == (28, 28)
    assert np.abs(task.features.train[:1] - DIGITS[:1].astype(int)).mean() < 7


def test_large_images_are_shrunk_and_kept_sharper_for_a_backbone():
    plain, sharp = (understood(by_id(side=100), Decoder(sharp=one)) for one in (False, True))
    assert (sharp.features.train.shape, sharp.features.train.sharp.shape) == ((60, 1, 64, 64), (60, 1, 100, 100))
    assert plain.features.train.stock.sharp is None
    assert understood({}, image_side=20).features.test.shape == (20, 1, 20, 20)


def test_images_are_decoded_once_and_again_if_one_changes(monkeypatch):
    first = understood(by_id()).data_hash
    with monkeypatch.context() as patch:
        patch.setattr(Image, "open", None)
        assert understood({}).data_hash == first
    (cached,) = Path("data", ".decoded").glob("*/usual.npy")
    cached.write_bytes(cached.read_bytes()[:1000])
    assert understood({}).data_hash == first
    assert understood({"train/0.png": by_id()["train/1.png"]}).data_hash != first
    understood({}, image_side=9)
    assert len(list(Path("data", ".decoded").glob("*/"))) == 2


def test_many_images_are_decoded_alike_by_processes(monkeypatch):
    monkeypatch.setattr(decoding, "_FILES_FOR_PROCESSES", 0)
    monkeypatch.setattr(decoding, "_BYTES_A_TASK", 5000)
    assert (understood(zipped(by_id(), "train")).features.train[:] == DIGITS[:60]).all()


def test_memory_stays_far_below_the_decoded_size(monkeypatch):
    monkeypatch.setattr(decoding, "usable_cores", lambda: 1)
    monkeypatch.setattr(decoding, "_BYTES_A_TASK", 400_000)
    write(Path("competition"), by_id(300, side=300))
    tracemalloc.start()
    try:
        task = understood({}, image_side=300)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < np.prod(task.features.train.shape) / 2


def test_unreadable_images_are_named_and_a_test_one_still_gets_a_row(cli, quick_recipe, monkeypatch):
    monkeypatch.setattr(conversion, "MOST_PIXELS", 10_000)
    files = by_id(300, relabel=lambda labels: (labels > 6).astype(int))
    files |= {"train/3.png": b"", "train/4.png": files["train/4.png"][:90], "test/5.png": b"<html>"}
    files["train/6.png"] = encoded(Image.new("L", (101, 100)))
    del files["train/7.png"], files["test/8.png"]
    ran = cli("run", write(Path("competition").absolute(), files), *quick_recipe, "--metric", "auc", "--json")
    for named in ("train/3.png", "train/4.png", "train/6.png (it has over", "7 (there is no", "test/5.png", "8 (there"):
        assert named in ran.err
    assert "296 training and 20 test images" in ran.err
    chances = pd.read_csv(ran.json["submission"])["label"]
    assert chances[5] == chances[8] < 0.5
    assert ran.json["public_score"] > 0.7


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda files: files | {"train/masks/3.png": b"x"}, "could name train/3.png or train/masks/3.png"),
        (lambda files: {name: one for name, one in files.items() if "test/" not in name}, "test images missing"),
        (lambda files: files | {f"test/{number}.png": b"" for number in range(9)}, "Too many images cannot be read"),
        (lambda files: with_ids(files, "other-{}".format), "are not named by"),
        (
            lambda files: {name: one for name, one in files.items() if name != "train.csv"},
            "nor a folder for each class",
        ),
        (lambda files: {name: one for name, one in by_id(30, 70).items() if "train/" not in name}, "same images"),
        (lambda files: in_class_folders(files) | {"train_extra/1/a.png": b""}, "Both train and train_extra"),
        (
            lambda files: {
                name.replace("/0.png", ".7z"): one
                for name, one in files.items()
                if name[-6:] == "/0.png" or ".csv" in name
            },
            "Unpack test.7z, train.7z",
        ),
        (lambda files: files | {"test.zip": b"PK"}, "not a whole zip"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_cause(change, words):
    with pytest.raises(InputError, match=words):
        understood(change(by_id()))


def test_folders_named_in_words_are_not_guessed_to_be_the_samples_numbers():
    with pytest.raises(InputError, match="classes are words"):
        understood(in_class_folders(by_id(), "train/word{label}/{number}.png"), metric="accuracy")


def test_the_images_setting_settles_a_doubt():
    files = by_id() | {f"masks/{number}.png": b"x" for number in range(60)}
    assert len(understood(files, images=("train", "test")).features.train) == 60


def test_a_wide_table_stays_a_table_beside_images_of_its_ids():
    files, numbers = by_id(), pd.DataFrame(np.random.default_rng(0).random((60, 25))).add_prefix("margin")
    files |= {"train.csv": files["train.csv"].join(numbers), "test.csv": numbers[:20].assign(id=range(20))}
    assert understood(files).kind == "tables"
    assert understood({}, rows="images").kind == "images"


def test_a_group_of_images_stays_in_one_fold():
    files = by_id()
    files["train.csv"] = files["train.csv"].assign(patient=np.arange(60) // 4)
    assert not np.ptp(understood(files, group="patient").split.folds.reshape(-1, 4), axis=1).any()
    test = {"test.csv": pd.DataFrame({"id": range(20), "patient": range(100, 120)})}
    assert not np.ptp(understood(test).split.folds.reshape(-1, 4), axis=1).any()


def test_a_missing_image_never_takes_its_namesakes_place():
    files = moved(by_id(), lambda name: name.replace("train/", "train/dog/"))
    paths = [f"{'cat' if number == 3 else 'dog'}/{number}.png" for number in range(60)]
    task = understood(files | {"train.csv": files["train.csv"].assign(id=paths), "train/cat/a.png": b""})
    assert 3 not in task.train_file.used


@pytest.mark.parametrize(("metric", "bar"), [("r2", 0.3), ("qwk", 0.4)])
def test_the_same_networks_learn_a_number_or_a_grade(metric, bar, cli, quick_recipe):
    noise = np.random.default_rng(0).random(560) * (metric == "r2")
    files = by_id(500, 60, relabel=lambda labels: labels + noise if metric == "r2" else labels)
    ran = cli("run", write(Path("competition").absolute(), files), *quick_recipe, "--metric", metric, "--json")
    assert ran.json["public_score"] > bar


def test_the_same_networks_learn_several_flags(cli, quick_recipe):
    files = by_id(500, 60)
    for name in ("train.csv", "solution.csv", "sample_submission.csv"):
        digit = files[name]["label"]
        files[name] = files[name][["id"]].assign(odd=digit % 2, large=(digit > 4) * 1)
    assert cli("run", write(Path("competition").absolute(), files), *quick_recipe, "--json").json["public_score"] > 0.8
