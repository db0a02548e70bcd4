import gzip

import pandas as pd
import pytest

from kagglebot.errors import InputError
from kagglebot.task.reading import TableFile
from tests.stand_in import zipped

CLEAN = "id,label,pixel0,pixel1\n007,NA,0,255\n8,café,17,3\n"
EXPECTED = {"id": ["007", "8"], "label": ["NA", "café"], "pixel0": [0, 17], "pixel1": [255, 3]}
SAVED = {
    "clean.csv": CLEAN,
    "bom and crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": CLEAN.replace(",", ";"),
    "separator line.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "spaces.csv": CLEAN.replace(",", ", "),
    "title.csv": "My digits\n\n" + CLEAN,
    "padded title.csv": "My digits,,,\n,,,\n" + CLEAN,
    "blank rows.csv": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns.csv": CLEAN.replace("\n", ",,\n"),
    "index.csv": ",id,label,pixel0,pixel1\n0,007,NA,0,255\n1,8,café,17,3\n",
    "floats.csv": CLEAN.replace("255", "255.0"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.csv.zip": zipped({"packed.csv": CLEAN}),
    "table.parquet": pd.DataFrame(EXPECTED).to_parquet(),
}


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return TableFile(path).read(text=["id", "label"], likely_bytes=["pixel0", "pixel1"])


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name, tmp_path):
    assert read(tmp_path / name, SAVED[name]).to_dict("list") == EXPECTED


@pytest.mark.parametrize("value", [256, -1, 0.5])
def test_a_value_that_fits_no_byte_is_kept(value, tmp_path):
    assert read(tmp_path / "a.csv", CLEAN.replace("255", str(value)))["pixel1"].tolist() == [value, 3]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (CLEAN.splitlines()[0] + "\n", "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN + CLEAN, "repeats its header"),
        (CLEAN.replace("pixel1", "pixel0"), "more than one column named 'pixel0'"),
        (CLEAN + "9,a,1\n", "Expected 4 columns"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(content, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read(tmp_path / "a.csv", content)
