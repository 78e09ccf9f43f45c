"""Tables, as CSV files that spreadsheets open safely."""

import csv
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from napari_texseg.io.atomic import replacing

_FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(path: str | os.PathLike[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write rows whose keys are the columns. A cell that is missing or None is left empty."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    # Without the byte order mark, Excel misreads accents and "µm".
    with (
        replacing(Path(path)) as scratch,
        scratch.open("w", newline="", encoding="utf-8-sig", errors="replace") as file,
    ):
        lines: list[Iterable[object]] = [columns, *(map(row.get, columns) for row in rows)]
        csv.writer(file).writerows(map(_inert, line) for line in lines)


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the quote that marks it as text."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS):
        return f"'{cell}"
    return cell
