import numpy as np
import pytest

from kagglebot.errors import InputError
from kagglebot.task.submission import parse
from kagglebot.task.understand import understand
from tests import samples


@pytest.fixture
def files():
    return samples.tables(*samples.digits(160))


@pytest.fixture
def understood(tmp_path):
    return lambda files: understand(samples.write(tmp_path / "data", files), None)


def answered(task):
    """The submission of a model that knows the test images, by id."""
    known = {image.tobytes(): label for image, label in zip(*samples.digits(160), strict=True)}
    labels = np.array([known[image.tobytes()] for image in task.features.test[:]])
    return {row[0]: int(row[1]) for row in parse(task.submission([labels]), "file")[1]}


def test_ids_in_test_and_rows_in_any_order(files, understood):
    files["test.csv"].insert(0, "id", range(60))
    files["test.csv"] = files["test.csv"].sample(frac=1, random_state=0).iloc[:, ::-1]
    files["sample_submission.csv"] = files["solution.csv"].assign(ImageId=range(60)).set_axis(["id", "label"], axis=1)
    assert answered(understood(files)) == {str(row): label for row, label in enumerate(files["solution.csv"]["Label"])}


def test_with_no_id_in_test_the_samples_ids_count_its_rows(files, understood):
    files["sample_submission.csv"] = files["sample_submission.csv"].astype(str).sort_values("ImageId")
    assert answered(understood(files)) == {str(id_): label for id_, label in files["solution.csv"].to_numpy()}


def test_pixels_counted_from_one_and_a_skipped_class(files, understood):
    for name in ("train.csv", "test.csv"):
        files[name] = files[name].rename(columns={f"pixel{number}": f"pixel{number + 1}" for number in range(784)})
    files["train.csv"] = files["train.csv"].replace({"label": {9: 24}})
    task = understood(files)
    assert task.targets[0].classes == (*"012345678", "24")
    assert (task.features.train[:] == samples.digits(100)[0]).all()


def test_labels_in_the_test_file_are_not_features(files, understood):
    clean = understood(files)
    files["test.csv"].insert(0, "label", files["solution.csv"]["Label"])
    assert understood(files).data_hash == clean.data_hash


def test_labels_saved_as_floats_and_a_header_in_capitals_change_nothing(files, understood):
    clean = understood(files)
    files["train.csv"] = files["train.csv"].astype({"label": float}).rename(columns=str.upper)
    assert understood(files).data_hash == clean.data_hash


def test_unlabelled_rows_are_dropped_and_counted(files, understood):
    files["train.csv"] = files["train.csv"].astype({"label": str})
    files["train.csv"].loc[:2, "label"] = ["", "n/a", "inf"]
    task = understood(files)
    assert len(task.features.train) == 97
    assert "3 training rows" in [finding.conclusion for finding in task.findings]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("test.csv", lambda table: table[1:], "has 59 rows"),
        ("test.csv", lambda table: table.drop(columns="pixel5"), "test file lacks 1 pixel"),
        ("test.csv", lambda table: table.assign(ImageId=range(100, 160)), "does not hold the sample submission's ids"),
        ("train.csv", lambda table: table.drop(columns="label"), "no column named 'Label'"),
        ("train.csv", lambda table: table.assign(label=1), "two classes"),
        ("train.csv", lambda table: table.assign(label=["x" * length for length in range(1, 101)]), "no classes"),
        ("train.csv", lambda table: table.assign(label=[*table["label"][:99], "#REF!"]), "row 100 .* '#REF!'"),
        ("train.csv", lambda table: table.drop(columns="pixel783"), "train file lacks 1 pixel"),
        ("sample_submission.csv", lambda table: table.assign(More=0), "2 columns to predict"),
    ],
)
def test_doubt_stops_the_run(name, change, words, files, understood):
    with pytest.raises(InputError, match=words):
        understood({**files, name: change(files[name])})
