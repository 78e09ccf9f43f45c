"""Regenerate the tables and figures of both papers, from the USC-SIPI mosaic among the cases.

    python -m benchmarks.papers CASES --out figures

It prints Markdown tables, and writes each figure to a PNG file that bears the paper's numbers.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

from benchmarks.cases import load_cases
from benchmarks.papers import hsiao, schwartz
from benchmarks.papers.mosaics import Mosaics
from benchmarks.papers.report import Album


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path, help="the folder that holds cases.json")
    parser.add_argument("--out", type=Path, help="the figures' folder; by default a temporary one")
    options = parser.parse_args()
    cases = Mosaics.of(list(load_cases(options.cases, "usc")))
    album = Album(options.out or Path(tempfile.mkdtemp(prefix="texseg-figures-")))
    album.folder.mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "Only . class")  # a lost class shows in the error
    for title, paper in (("Hsiao (1987)", hsiao), ("Schwartz and Pedrini (2006)", schwartz)):
        print(f"\n## {title}")
        paper.report(cases, album)
    print(f"\nThe figures are in {album.folder}.")


main()
