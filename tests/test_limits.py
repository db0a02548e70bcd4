"""Past a limit comes a refusal that names it, before the work, and nothing is overwritten."""

import gzip
import io
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest
from PIL import Image

from kagglebot import machine
from tests import image_samples, samples, table_samples
from tests.stand_in import zipped

CAPPED = """
import resource, pandas, psutil, pyarrow.csv
from kagglebot.cli.app import main
pyarrow.csv.read_csv(pyarrow.py_buffer(b"a\\n1"))  # its threads' address space, which grows with the cores
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 3 * 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
main()
"""


@pytest.fixture
def capped():
    """The command with 1.5 GB to spare, and 30 s of processor time."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")

    def run(*arguments):
        done = subprocess.run([sys.executable, "-c", CAPPED, *map(str, arguments)], capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def table(tmp_path):
    rows, signal = table_samples.rows(400)
    return samples.write(tmp_path / "table", table_samples.files(rows, signal))


def claiming(size, name="train.csv", content=b"id,x,y\n" + b"1,2,3\n" * 99):
    """A small zip whose directory says what a bomb's would."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.infolist()[0].file_size = size
    return packed.getvalue()


def nested(depth):
    return zipped({f"{depth}.zip": nested(depth - 1)} if depth else {"a.txt": "a"})


@pytest.mark.parametrize(
    ("archive", "words"),
    [(zipped({"inner.zip": claiming(3 * 10**9)}), "over 300 times"), (nested(6), "nested over 4 deep")],
    ids=["expansion", "nesting"],
)
def test_a_download_past_a_limit_leaves_nothing(archive, words, toy, capped, workspace):
    toy.archive = archive
    assert words in capped("fetch", "toy").stderr
    assert not (workspace / "data" / "toy").exists()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("train.csv.zip", lambda: claiming(10**12), "GB of memory"),
        (
            "train.csv.gz",
            lambda: gzip.compress(b"id,x,y\n") + gzip.compress(b"1,2,3\n" * 10**7, 1) * 100,
            "GB of memory",
        ),
        ("train.csv.gz", lambda: gzip.compress(b"0" * 10**7, 1) * 300, "a line of over"),
    ],
    ids=["zip", "gzip", "one line"],
)
def test_a_table_too_large_to_hold_is_not_read(name, content, words, table, capped):
    (table / "train.csv").unlink()
    (table / name).write_bytes(content())
    assert words in capped("inspect", table).stderr


def test_a_huge_image_is_named_and_never_decoded(tmp_path, capped):
    files = image_samples.by_id() | {"train/3.png": image_samples.encoded(Image.new("1", (25_000, 25_000)))}
    done = capped("inspect", image_samples.write(tmp_path / "photos", files))
    assert done.returncode == 0
    assert "train/3.png (it has over 80 million pixels)" in done.stdout


@pytest.mark.parametrize("work", ["Downloading", "Decoding", "Storing"])
def test_a_full_disk_is_found_before_the_work(work, toy, table, tmp_path, cli, monkeypatch):
    photos = image_samples.write(tmp_path / "photos", image_samples.by_id())
    monkeypatch.setattr(machine.shutil, "disk_usage", lambda folder: SimpleNamespace(free=100))
    ran = cli("run", {"Downloading": "toy", "Decoding": photos, "Storing": table}[work])
    assert (ran.status, f"Error: {work}" in ran.err, "train " in ran.err.split("Error")[0]) == (1, True, False)


def test_a_member_that_would_not_fit_in_memory_is_left_out(folder, quick_recipe, cli, monkeypatch):
    monkeypatch.setattr(machine, "_NOT_WORTH_CHECKING", 900_000)
    monkeypatch.setattr(machine, "free_memory", lambda: 0)
    assert "GB of memory" in cli("run", folder, *quick_recipe, "--json").json["left_out"]["rf"]


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("train.csv", lambda content: b"", "train.csv is empty"),
        ("train.csv", lambda content: content[: content.index(b",", 3000)], "train.csv cannot be read"),
        ("test.csv", lambda content: content[: content.index(b"\n", 1000)], "but the sample submission has"),
        ("train.csv", lambda content: image_samples.by_id()["train/0.png"], "not UTF-8 text"),
        ("test.csv", lambda content: b"<!DOCTYPE html>\n<html>Sign in</html>\n", "test"),
        ("sample_submission.csv", lambda content: content.splitlines()[0], "header but no rows"),
        ("recipe.toml", lambda content: content[:-2], "not valid TOML"),
        ("recipe.toml", lambda content: b"", "members: Field required"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(name, damage, words, table, cli, workspace):
    (table / "recipe.toml").write_text('[[members]]\nmodel = "linear"\n')
    (table / name).write_bytes(content := damage((table / name).read_bytes()))
    ran = cli("run", table, "--recipe", table / "recipe.toml")
    assert (ran.status, (table / name).read_bytes(), list(workspace.iterdir())) == (2, content, [])
    assert words in ran.err


@pytest.mark.parametrize("command", ["run", "ledger", "report", "sync"])
def test_a_ledger_from_a_newer_version_is_left_as_it_is(command, table, cli, workspace):
    (ledger := workspace / "submissions" / "ledger.db").parent.mkdir()
    with closing(sqlite3.connect(ledger)) as database:
        database.execute("PRAGMA user_version = 99")
    before, ran = ledger.read_bytes(), cli(command, table)
    assert (ran.status, "Upgrade kagglebot" in ran.err, ledger.read_bytes()) == (2, True, before)


def test_a_console_that_lacks_a_character_still_gets_the_rest(table, process):
    (table / "train.csv").write_bytes((table / "train.csv").read_bytes().replace(b"noise", "噪声".encode(), 1))
    ran = process("inspect", table, PYTHONIOENCODING="cp1252")
    assert (ran.status, "??" in ran.out) == (0, True)
