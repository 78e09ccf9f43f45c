"""Whether the dock's advice is good: its hint of where to paint, and its accuracy estimate.

Run `python -m benchmarks.live_advice CASES`, and add `hint` or `estimate` to run only that.
"""

import itertools
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage, stats

from benchmarks.cases import BRUSH_RADIUS, error, load_cases, paint_strokes
from napari_texseg import METHODS
from napari_texseg.pipeline.fit import fit
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.viewer.segment.hint import paint_next
from napari_texseg.viewer.segment.trust import estimate_trust
from napari_texseg.viewer.segment.view import all_tiles

SUITES = ("usc", "prague", "prague-colour", "outex", "steel", "histology", "coating", "em")
HINTED_CASES = 3  # of each suite
REACH = 40  # half a stroke's length


def finished(work):
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def job_of(source, painted):
    strokes = Strokes.of(painted, source.shape)
    return Job(fit([source], [strokes], METHODS["default"]), source, strokes)


def stroke_through(spot, truth):
    """The straight stroke through a spot that stays longest in its class, and keeps to that."""
    own, along, paths = truth == truth[*spot], np.arange(-REACH, REACH + 1), []
    for angle in np.linspace(0, np.pi, 8, endpoint=False):
        points = np.rint(np.c_[spot] + np.outer([np.sin(angle), np.cos(angle)], along))
        parts = ndimage.label(ndimage.map_coordinates(own, points, order=0))[0]
        paths.append(points[:, parts == parts[REACH]].astype(int))
    path = np.zeros(truth.shape, bool)
    path[*max(paths, key=np.size)] = True
    return own & (ndimage.distance_transform_edt(~path) <= BRUSH_RADIUS)


def hinted(job, case, random):
    """Where the truth is not known, the user asks again."""
    spots = []
    for _ in range(5):
        spots.append(finished(paint_next(job, all_tiles(job), spots)))
        if case.truth[*spots[-1]]:
            return spots[-1]
    return anywhere(job, case, random)


def anywhere(job, case, random):
    return random.choice(np.argwhere((case.truth > 0) & (case.strokes == 0)))


def errors(case, choose):
    """From one stroke a class, the error before and after each of ten more strokes."""
    source, found = Source.of(case.image, channel_axis=case.channel_axis), []
    case = replace(case, strokes=paint_strokes(case.truth, per_class=1, seed=1))
    random = np.random.default_rng(0)
    while True:
        job = job_of(source, case.strokes)
        found.append(error(job.labels(), case))
        if len(found) > 10:
            return found
        stroke = stroke_through(choose(job, case, random), case.truth)
        case.strokes[stroke] = case.truth[stroke]


def hint(folder):
    print("| suite | % wrong at first | 3 hinted | 3 random | 10 hinted | 10 random |")
    print("|---|---|---|---|---|---|")
    curves = {}
    for suite in SUITES:
        cases = itertools.islice(load_cases(folder, suite), HINTED_CASES)
        curves[suite] = [[errors(case, way) for way in (hinted, anywhere)] for case in cases]
    curves["all"] = list(itertools.chain(*curves.values()))
    for suite, own in curves.items():
        mean = np.mean(own, axis=0)
        print(f"| {suite} |", *(f"{n:.1f} |" for n in (mean[0, 0], *mean[:, 3], *mean[:, 10])))
    wins = sum(guided[-1] < blind[-1] for guided, blind in curves["all"])
    print(f"\nThe hint ends lower on {wins} of {len(curves['all'])} cases.")


def estimated(case):
    """The true percentage right, the dock's estimate, and that of the held-out strokes alone."""
    job = job_of(Source.of(case.image, channel_axis=case.channel_axis), case.strokes)
    labels = job.labels()
    trust = finished(estimate_trust(job.model, [job.source], [job.strokes], METHODS["default"]))
    areas = np.bincount(labels.ravel(), minlength=256)[list(trust.ids)]
    if (accuracy := trust.accuracy(areas)) is None:  # strokes that touch count as one
        return None
    return 100 - error(labels, case), 100 * accuracy, 100 * trust.held_out_accuracy(areas)


def estimate(folder):
    print(
        "| suite | cases | true % right | estimate | mean gap | largest | gap of held-out alone |"
    )
    print("|---|---|---|---|---|---|---|")
    rows = {suite: [*map(estimated, load_cases(folder, suite))] for suite in SUITES}
    rows["all"] = list(itertools.chain(*rows.values()))
    rows["all, repainted with two strokes a class"] = [
        estimated(replace(case, strokes=paint_strokes(case.truth, 2, seed=7)))
        for case in load_cases(folder, *SUITES)
    ]
    for name, own in rows.items():
        true, shown, held_out = np.transpose([*filter(None, own)])
        gaps = np.abs(shown - true)
        figures = true.mean(), shown.mean(), gaps.mean(), gaps.max(), np.abs(held_out - true).mean()
        print(f"| {name} | {len(true)} of {len(own)} |", *(f"{n:.1f} |" for n in figures))
    correlation = stats.spearmanr(*np.transpose([*filter(None, rows["all"])])[:2]).statistic
    print(f"\nRank correlation of the estimate with the truth: {correlation:.2f}.")


if __name__ == "__main__":
    parts = {"hint": hint, "estimate": estimate}
    folder, *names = sys.argv[1:] or [Path(__file__).parents[2] / "shared" / "cases"]
    for name in names or parts:
        parts[name](folder)
        print()
