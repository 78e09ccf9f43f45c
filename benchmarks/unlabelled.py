"""Measure the default method without labels.

    python -m benchmarks.unlabelled CASES

It prints Markdown tables. Without cases, it prints only the speed table.
"""

import sys
import warnings

import numpy as np

import napari_texseg as ts
from benchmarks.baseline import baseline_segment, peak_megabytes, seconds, timing_case
from benchmarks.cases import Case, load_cases, matched_error


def scores(case: Case) -> tuple[float, ...]:
    count = len(np.unique(case.truth[case.truth > 0]))
    turned = case.mapped(lambda array: array[::-1].swapaxes(0, 1))
    found = ts.segment(case.image, **case.reading)
    given = [
        matched_error(ts.segment(c.image, n_classes=count, **c.reading), c) for c in (case, turned)
    ]
    return *given, matched_error(found, case), count, found.max()


def accuracy(folder: str) -> None:
    suites: dict[str, list[tuple[float, ...]]] = {}
    for case in load_cases(folder):
        if case.truth.ndim == 2:
            suites.setdefault(case.suite, []).append(scores(case))
    print("| suite | count given | the same, turned | count found | true count | found count |")
    print("|---" * 6 + "|")
    for suite, rows in suites.items():
        print("|", suite, "|", " | ".join(f"{mean:.1f}" for mean in np.mean(rows, axis=0)), "|")


def speed() -> None:
    case = timing_case()
    runs = {
        "scikit-image, with strokes": lambda: baseline_segment(case.image, case.strokes),
        "`ts.segment(image, n_classes=5)`": lambda: ts.segment(case.image, n_classes=5),
        "`ts.segment(image)`": lambda: ts.segment(case.image),
    }
    times = [seconds(run) for run in runs.values()]
    print("\n| 1024x1024 | ms | times faster | peak MB | % wrong |\n" + "|---" * 5 + "|")
    for (name, run), time in zip(runs.items(), times, strict=True):
        figures = times[0] / time, peak_megabytes(run), matched_error(run(), case)
        print(f"| {name} | {1000 * time:.0f} |", " | ".join(f"{x:.1f}" for x in figures), "|")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Only . class")
    if sys.argv[1:]:
        accuracy(sys.argv[1])
    speed()
