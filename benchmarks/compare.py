"""Measure the default method on a folder of cases, beside scikit-image's trainable segmentation.

    python -m benchmarks.compare CASES
    python -m benchmarks.compare CASES --only transfer robustness
    python -m benchmarks.compare --only speed

It prints Markdown tables. Only the speed table needs no cases.
"""

import argparse
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import napari_texseg as ts
from benchmarks import variations
from benchmarks.baseline import baseline_segment, peak_megabytes, seconds, timing_case
from benchmarks.cases import Case, error, load_cases, mean_iou, share_error

Suites = dict[str, list[Case]]
Rows = Iterator[Sequence[object]]


def segment(case: Case, **options: object) -> np.ndarray:
    return ts.segment(case.image, case.strokes, **case.reading | options)


def fit(cases: Sequence[Case]) -> ts.Model:
    images, strokes = [case.image for case in cases], [case.strokes for case in cases]
    return ts.fit(images, strokes, **cases[0].reading)


def mean(values: Iterable[float]) -> str:
    return f"{np.mean(list(values)):.2f}"


def accuracy(suites: Suites) -> Rows:
    """From the strokes: % of unpainted pixels wrong, and mean IoU."""
    yield "suite", "cases", "wrong", "IoU", "scikit-image wrong", "scikit-image IoU"
    for name, cases in planar(suites).items():
        ours = [segment(case) for case in cases]
        theirs = [baseline_segment(case.image, case.strokes, case.channel_axis) for case in cases]
        scores = [mean(map(s, found, cases)) for found in (ours, theirs) for s in (error, mean_iou)]
        yield name, len(cases), *scores


def volumes(suites: Suites) -> Rows:
    """Volumes: % of unpainted voxels wrong, and mean IoU."""
    yield "case", "3D wrong", "3D IoU", "plane by plane wrong", "plane by plane IoU"
    for case in (case for cases in suites.values() for case in cases if case.truth.ndim == 3):
        planes = segment(case, spatial_dims=2, spacing=case.spacing and case.spacing[1:])
        scores = [s(found, case) for found in (segment(case), planes) for s in (error, mean_iou)]
        yield case.suite, *(f"{score:.2f}" for score in scores)


def transfer(suites: Suites) -> Rows:
    """Images that the model has not seen: % wrong, and the worst class's error in area share."""
    yield "model", "wrong", "share error", "wrong at 0.7x exposure", "wrong at +30 grey levels"

    def row(name: str, trials: list[tuple[ts.Model, Case]]) -> Sequence[object]:
        def score(measure: Callable[..., float], gain: float = 1, offset: float = 0) -> str:
            return mean(
                measure(model.predict(variations.exposed(c, gain, offset).image, **c.reading), c)
                for model, c in trials
            )

        wrong = functools.partial(error, painted=True)
        return name, score(wrong), score(share_error), score(wrong, 0.7), score(wrong, 1, 30)

    for name, cases in planar(suites).items():
        if all(case.prototypes for case in cases):
            trials = [(fit(variations.prototypes(case)), case) for case in cases]
            yield row(f"{name}, from prototype images", trials)
        elif name in ("steel", "histology", "em"):  # their class ids mean the same in every image
            trials = []
            for start in range(0, min(len(cases) - 1, 6), 2):
                model = fit(cases[start : start + 2])
                trials += [(model, case) for case in cases[:start] + cases[start + 2 :]]
            yield row(f"{name}, from two images to the others", trials)


def strokes(suites: Suites) -> Rows:
    """More strokes: % wrong with new strokes for each class, and with corrections added."""
    counts, corrections = (1, 2, 4, 8), (1, 3, 10)
    yield "suite", *(f"{n} each" for n in counts), *(f"{n} corrections" for n in corrections)
    for name, cases in planar(suites).items():
        painted = [[variations.repainted(case, n, seed=n) for case in cases] for n in counts]
        for done in range(1, corrections[-1] + 1):
            cases = [variations.corrected(case, segment(case)) for case in cases]
            painted += [cases] * (done in corrections)
        yield name, *(mean(error(segment(case), case) for case in column) for column in painted)


def probabilities(suites: Suites) -> Rows:
    """Whether doubt, 1 - the highest probability, marks the errors on unpainted pixels."""
    yield (
        *("suite", "% wrong", "mean doubt, %", "calibration error, points"),
        *("area under ROC", "% of errors in the most doubtful fifth"),
    )
    for name, cases in planar(suites).items():
        scores = []
        for case in cases:
            model = fit([case])
            found = model.predict_proba(case.image, case.strokes, **case.reading)
            scored = (case.truth > 0) & (case.strokes == 0)
            wrong = (np.take(model.classes, found.argmax(axis=0)) != case.truth)[scored]
            doubt = 1 - found.max(axis=0)[scored]
            gap = np.abs(np.bincount((10 * doubt).astype(int), doubt - wrong)).sum() / len(doubt)
            caught = wrong[np.argsort(-doubt, kind="stable")[: len(doubt) // 5]].sum() / wrong.sum()
            area = roc_auc_score(wrong[::7], doubt[::7])
            scores.append((100 * wrong.mean(), 100 * doubt.mean(), 100 * gap, area, 100 * caught))
        yield name, *map(mean, zip(*scores, strict=True))


def robustness(suites: Suites) -> Rows:
    """Changed cases: % of unpainted pixels wrong."""
    changes: dict[str, Callable[[Case], Case | None]] = {
        "as given": lambda case: case,
        "repainted": variations.repainted,
        "flipped": lambda case: case.mapped(lambda array: array[::-1, ::-1]),
        "transposed": lambda case: case.mapped(lambda array: array.swapaxes(0, 1)),
        "0.7x size": lambda case: variations.rescaled(case, 0.7),
        "1.5x size": lambda case: variations.rescaled(case, 1.5),
        "cropped": variations.cropped,
        "new mosaics": variations.mosaic,
    }
    yield "suite", *changes
    for name, cases in planar(suites).items():
        columns = [list(filter(None, map(change, cases))) for change in changes.values()]
        yield name, *(mean(error(segment(c), c) for c in col) if col else "" for col in columns)


def speed(_: Suites) -> Rows:
    """1024x1024, 5 classes: median time, and the most memory held at once."""
    case = timing_case()
    model = fit([case])
    runs: dict[str, Callable[[], np.ndarray]] = {
        "scikit-image, train and predict": lambda: baseline_segment(case.image, case.strokes),
        "`ts.segment`": lambda: segment(case),
        "`model.predict`": lambda: model.predict(case.image),
        '`ts.segment`, `"hsiao"`, 25 iterations': lambda: segment(
            case, method="hsiao", iterations=25
        ),
    }
    yield "", "ms", "times faster", "peak MB", "% wrong"
    times = {name: seconds(run) for name, run in runs.items()}
    baseline = next(iter(times.values()))
    for name, run in runs.items():
        figures = baseline / times[name], peak_megabytes(run), error(run(), case)
        yield name, round(1000 * times[name]), *(f"{figure:.1f}" for figure in figures)


def planar(suites: Suites) -> Suites:
    return {name: cases for name, cases in suites.items() if cases[0].truth.ndim == 2}


def main() -> None:
    tables = (accuracy, volumes, transfer, strokes, probabilities, robustness, speed)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="?", type=Path, help="the folder that holds cases.json")
    parser.add_argument("--only", nargs="+", choices=[table.__name__ for table in tables])
    parser.add_argument("--suites", nargs="+", default=(), help="these suites alone")
    options = parser.parse_args()
    suites: Suites = {}
    for case in load_cases(options.cases, *options.suites) if options.cases else ():
        suites.setdefault(case.suite, []).append(case)
    for table in tables if suites else (speed,):
        if not options.only or table.__name__ in options.only:
            print(f"\n{table.__doc__}\n")
            for number, row in enumerate(table(suites)):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
