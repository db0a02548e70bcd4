import numpy as np
import pandas as pd
import pytest

from kagglebot.errors import InputError
from kagglebot.task.columns import Kind, from_text


def read(cells, comma_separated=True):
    return from_text("x", pd.Series(cells, dtype="string"), comma_separated)


@pytest.mark.parametrize(
    "cells",
    [["1,234.5", "-2", ""], ["1.234,5", "2-", "NA"], ["$1,234.50", "($2.00)", "?"], ["1 234,5", "\u22122", "-"]],
)
def test_numbers_as_people_write_them(cells):
    assert read(cells).cells.tolist() == pytest.approx([1234.5, -2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-03-04", "2021-03-25"],
        ["04/03/2021", "25/03/2021"],
        ["3/4/21", "3/25/21"],
        ["4 Mar 2021", "25 Mar 2021"],
        ["2021-03-04T01:00+01:00", "2021-03-25T00:00Z"],
    ],
)
def test_dates_as_people_write_them(cells):
    assert read(cells).cells.tolist() == [pd.Timestamp(2021, 3, 4), pd.Timestamp(2021, 3, 25)]


@pytest.mark.parametrize(
    ("cells", "words"), [(["1,234", "2,500"], "decimal comma"), (["03/04/2021", "05/06/2021"], "month first")]
)
def test_two_readings_are_a_question(cells, words):
    with pytest.raises(InputError, match=words):
        read(cells, comma_separated=False)


def test_a_stray_word_among_numbers_is_a_counted_gap():
    column = read([*map(str, range(99)), "#REF!"])
    assert (column.kind, column.strays, column.cells.isna().sum()) == (Kind.NUMBER, 1, 1)


def test_prose_is_text_and_repeated_phrases_are_categories():
    assert read([f"this is review number {number} of many" for number in range(50)]).kind is Kind.TEXT
    assert read(["I strongly agree with this statement", "I do not agree with it"] * 25).kind is Kind.CATEGORY
