import pytest
from hypothesis import given
from hypothesis import strategies as st

from kagglebot.errors import InputError
from kagglebot.task.submission import Sample, parse

SAMPLE = Sample(("Id", "Label"), ("007", "8"), ("0",))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"id,Label\n007,1\n8,2\n", "needs 'Id,Label'"),
        (b"Id;Label\n007;1\n8;2\n", "with commas"),
        (b",Id,Label\n0,007,1\n1,8,2\n", "has the header"),
        (b"Id,Label\n007,1\n", "has 1 rows"),
        (b"Id,Label\n7,1\n8,2\n", "the id '7'"),
        (b"Id,Label\n8,1\n8,2\n", "more than once"),
        (b"Id,Label\n007,1\n8\n", "2 cells in each row"),
        (b"Id,Label\n007,1\n8, \n", "an empty cell in column 'Label', at Id 8"),
        (b"Id,Label\n007,1\n8,nan\n", "no finite number"),
        (b"Id,Label\n007,-inf\n8,inf\n", "no finite number"),
        (b"Id,Label\n007,1\n8,#N/A\n", "no finite number"),
        (b"Id,Label\n007,NA\n8,NA\n", "no finite number"),
        (b'Id,Label\n007,"0,5"\n8,"0,2"\n', "no finite number"),
        ("Id,Label\n007,1\n8,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_each_fault_is_named(content, words):
    with pytest.raises(InputError, match=words):
        SAMPLE.check(content, "mine.csv")


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbfId,Label\r\n8,2\r\n007,1\r\n\r\n", b'"Id","Label"\n"007",cat\n8,dog', b"Id,Label\n8,1e-3\n007,2"],
)
def test_what_kaggle_takes_passes(content):
    SAMPLE.check(content, "mine.csv")
    assert len(parse(content, "mine.csv")[1]) == 2


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), min_size=1), min_size=2, max_size=2))
def test_any_label_survives_writing(labels):
    assert [row[1] for row in parse(SAMPLE.filled([labels]), "file")[1]] == labels
