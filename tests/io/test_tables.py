import csv

import pytest

from napari_texseg.io.tables import write_csv


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    names = ["=A1", "a,b", "<b>x", " @SUM(1)", 'µ "m"\nnext']
    write_csv(tmp_path / "t.csv", [{"-name": name, "value": -1.5} for name in names])
    header, *rows = read(tmp_path / "t.csv")
    assert header == ["'-name", "value"]
    assert [row[0] for row in rows] == ["'=A1", "a,b", "<b>x", "' @SUM(1)", 'µ "m"\nnext']
    assert {row[1] for row in rows} == {"-1.5"}


def test_rows_may_have_different_columns(tmp_path):
    write_csv(tmp_path / "t.csv", [{"a": 1, "b": None}, {"c": 2, "a": 3}])
    assert read(tmp_path / "t.csv") == [["a", "b", "c"], ["1", "", ""], ["3", "", "2"]]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    class Unprintable:
        def __str__(self):
            raise OSError("disk full")

    write_csv(tmp_path / "t.csv", [{"a": 1}])
    with pytest.raises(OSError, match="disk full"):
        write_csv(tmp_path / "t.csv", [{"a": 2}, {"a": Unprintable()}])
    assert read(tmp_path / "t.csv") == [["a"], ["1"]]
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
