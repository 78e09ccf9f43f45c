"""The tables and figures of Hsiao (1987). Numbers written here are the thesis's."""

import collections
import functools
import itertools

import numpy as np
from skimage import data

import napari_texseg as ts
from benchmarks.baseline import seconds
from benchmarks.cases import Case
from benchmarks.papers import mosaics
from benchmarks.papers.mosaics import HSIAO, PLAIN_WINDOW, TEXTURES, Mosaics, segmented, wrong
from benchmarks.papers.report import Album, listed, paired, table
from napari_texseg.stages.smoothers import Box, JiangSawchuk, Kuan, Quadrant
from napari_texseg.stages.solvers import RHZ, Peleg

MASKS = HSIAO.features[0].masks
BAYES = Peleg(iterations=0)
MEANS = {
    "4.1": [
        (2135, 336, 1358, 347),
        (1870, 360, 1569, 910),
        (2260, 314, 1098, 832),
        (1239, 243, 2245, 566),
    ],
    "5.1": [
        (2186, 353, 1381, 420),
        (1850, 380, 1565, 907),
        (2117, 283, 1042, 790),
        (1096, 205, 2079, 571),
    ],
    "5.2": [
        (2185, 355, 1378, 436),
        (1845, 379, 1580, 914),
        (2125, 277, 1003, 793),
        (1068, 202, 2089, 578),
        (2332, 187, 969, 357),
    ],
}


def noise_smoothing(album: Album) -> None:
    """The thesis's photograph is not to be had, so scikit-image's cameraman stands in."""
    image = data.camera()[::2, ::2].astype(float)
    variance = image.var() / 10**0.6  # 6 dB
    noisy = image + np.random.default_rng(0).normal(0, np.sqrt(variance), image.shape)
    smoothers = {
        "7 x 7 mean": Box(window=7),
        "Kuan": Kuan(noise_variance=variance),
        "Jiang and Sawchuk": JiangSawchuk(noise_variance=variance),
        "7 x 7 quadrants": Quadrant(window=7),
    }
    results = {name: ts.smooth(noisy[None], each)[0] for name, each in smoothers.items()}
    panels = {"original": image, "noisy": noisy, **results}
    album.pictures("hsiao-3.4-3.5", {name: p.clip(0, 255) for name, p in panels.items()}, 3)


def feature_smoothing(eight: Case, album: Album) -> None:
    album.pictures("hsiao-3.9-3.10", dict(zip(MASKS, mosaics.features(eight), strict=True)))
    plain, quadrant = (method.but(solver=BAYES) for method in (PLAIN_WINDOW, HSIAO))
    results = {"15 x 15 window": segmented(eight, plain), "quadrants": segmented(eight, quadrant)}
    album.results("hsiao-3.8-3.11-3.12", eight, results)
    columns = (
        mosaics.REGIONS,
        ("72.9", "81.1", "74.1", "64.5", "44.3"),
        [f"{right:.1f}" for right in mosaics.right_by_region(eight, plain)],
        ("76.6", "88.1", "78.6", "66.1", "37.3"),
        [f"{right:.1f}" for right in mosaics.right_by_region(eight, quadrant)],
    )
    header = "regions", "15 x 15 window: thesis", "ours", "quadrants: thesis", "ours"
    table("Table 3.1: % right", header, zip(*columns, strict=True))


def error_rates(cases: Mosaics, album: Album) -> None:
    _, first, second = cases
    start, peleg = ("Bayes", BAYES), ("Peleg, 25 iterations", Peleg())
    rhz, longer = (
        ("RHZ, 50 iterations", RHZ(iterations=50)),
        ("Peleg, 50 iterations", Peleg(iterations=50)),
    )
    experiments = [  # figures, mosaic, features, labelled, and each solver with the thesis's error
        ("4.1-4.4", first, HSIAO, True, [(*start, 3.12), (*rhz, 2.4), (*longer, 2.06)]),
        ("4.6-4.8", second, HSIAO, True, [(*start, 4.93), (*peleg, 3.5)]),
        ("4.9", second, PLAIN_WINDOW, True, [(*start, 7.2), (*peleg, 5.4)]),
        ("5.2-5.3-6.1-6.2", first, HSIAO, False, [(*start, 3.68), (*peleg, 2.5)]),
        ("5.10-5.11-6.4-6.5", second, HSIAO, False, [(*start, 4.23), (*peleg, 3.02)]),
        ("6.7", second, PLAIN_WINDOW, False, [(*start, 7.55), (*peleg, 6.66)]),
    ]
    rows = []
    for figures, case, method, labelled, solvers in experiments:
        results, window = {}, "quadrants" if method.smoother else "15 x 15 window"
        for name, solver, theirs in solvers:
            results[name] = paired(segmented(case, method.but(solver=solver), labelled), case)
            ours = 100 * np.mean(results[name] != case.truth)
            rows.append((case.name, "yes" if labelled else "no", window, name, theirs, ours))
        album.results(f"hsiao-{figures}", case, results)
    header = "image", "labels", "features", "after", "thesis", "ours"
    table("Chapters 4 to 6: % wrong", header, rows)


def error_curves(cases: Mosaics, album: Album) -> None:
    _, first, second = cases
    curves = [
        ("mosaic 1, with labels", first, {"labels": first.strokes}, [RHZ, Peleg], 100),
        ("mosaic 1, without", first, {"n_classes": 4}, [Peleg], 25),
        ("mosaic 2, without", second, {"n_classes": 5}, [Peleg], 25),
    ]
    with album.figure("hsiao-4.5-6.3-6.6", len(curves)) as axes:
        for panel, (title, case, given, solvers, count) in zip(axes, curves, strict=True):
            for solver in solvers:
                method = HSIAO.but(solver=solver(iterations=count))
                start = functools.partial(ts.steps, case.image, method=method, **given)
                stepper = ts.Stepper(start, case.truth, matched="n_classes" in given)
                stepper.run()
                panel.plot([100 * r.error for r in stepper.records], label=solver.__name__)
            panel.set(title=title, xlabel="iteration", ylabel="% wrong")
            panel.legend()


def class_statistics(cases: Mosaics) -> None:
    for number, case in (("4.1", cases.first), ("5.1", cases.first), ("5.2", cases.second)):
        planes, labels, rows = mosaics.features(case), case.truth, []
        if number != "4.1":
            labels = paired(ts.cluster(planes, int(case.truth.max())), case)
        for label, (name, theirs) in enumerate(zip(TEXTURES, MEANS[number], strict=False), 1):
            values = planes[:, labels == label]
            rows.append((name, listed(theirs), listed(values.mean(axis=1)), listed(np.cov(values))))
        header = "class", "mean: thesis", "ours", "our covariance"
        table(f"Table {number}: {', '.join(MASKS)} on {case.name}", header, rows)


def compatibilities(first: Case) -> None:
    probabilities = ts.classify(mosaics.features(first), first.strokes)
    for number, solver, diagonal in (
        ("4.2", RHZ(), (0.247, 0.315, 0.247, 0.271)),
        ("4.3", Peleg(), (3.438, 4.834, 3.445, 3.883)),
    ):
        matrices = enumerate(ts.compatibilities(probabilities, solver), 1)
        rows = [(direction, listed(matrix, 3)) for direction, matrix in matrices]
        rows.append(("the thesis's diagonal for 1", listed(diagonal, 3)))
        title = f"Table {number}: {type(solver).__name__} coefficients on mosaic 1"
        table(title, ("direction", "one row for each own class"), rows)


def feature_space(cases: Mosaics, album: Album) -> None:
    points, truth = mosaics.features(cases.first)[:, ::4, ::4], cases.first.truth[::4, ::4]
    with album.figure("hsiao-5.4-5.9", 6, 3) as axes:
        for panel, (across, up) in zip(axes, itertools.combinations(range(4), 2), strict=True):
            for label, name in enumerate([*TEXTURES][:4], 1):
                panel.scatter(*points[[across, up]][:, truth == label], s=2, label=name)
            panel.set(xlabel=MASKS[across], ylabel=MASKS[up])
        axes[0].legend(markerscale=4)
    rows = []
    with album.figure("hsiao-class-count") as (panel,):
        for case in cases:
            curve = ts.class_count_curve(mosaics.features(case))
            panel.plot(curve.keys(), curve.values(), label=case.name)
            rows.append((case.name, case.truth.max(), max(curve, key=curve.get)))
        panel.set(xlabel="classes", ylabel="beta")
        panel.legend()
    table("Coleman and Andrews' class count (5.1.4)", ("image", "classes", "peak"), rows)


def thresholds(cases: Mosaics, album: Album) -> None:
    for number, figures, case, published in (
        ("6.1", "6.8-6.9", cases.first, [(0, 100, 2.5), (0.5, 8.5, 2.67), (1, 7, 2.74)]),
        ("6.2", "6.10-6.11", cases.second, [(0, 100, 3.02), (0.5, 5, 3.45), (1, 4, 3.49)]),
    ):
        planes, rows, results = mosaics.features(case), [], {}
        probabilities = ts.classify(planes, ts.cluster(planes, int(case.truth.max())))
        whole = _relaxation_seconds(probabilities, Peleg())
        for percent, left, error in published:
            solver = Peleg(threshold=percent / 100)
            method = HSIAO.but(solver=solver)
            results[f"threshold {percent}%"] = paired(segmented(case, method, False), case)
            ours = mosaics.undecided(probabilities, solver.threshold), wrong(case, method, False)
            speed = whole / _relaxation_seconds(probabilities, solver) if percent else 1
            rows.append(
                (str(percent), str(left), f"{ours[0]:.1f}", error, ours[1], f"{speed:.1f}x")
            )
        album.results(f"hsiao-{figures}", case, results)
        header = (
            "threshold, %",
            "% undecided: thesis",
            "ours",
            "% wrong: thesis",
            "ours",
            "speed-up",
        )
        table(f"Table {number}: thresholds on {case.name}", header, rows)


def _relaxation_seconds(probabilities: np.ndarray, solver: Peleg) -> float:
    """All 25 iterations, with the thresholding and the coefficients."""
    return seconds(lambda: collections.deque(ts.refine(probabilities, solver), 0), 15)


def laws_system(cases: Mosaics, album: Album) -> None:
    """Section 3.1 describes it, and gives no numbers."""
    laws, rows = ts.METHODS["laws"], []
    for case in cases[1:]:
        results = {"with labels": segmented(case, laws), "Ohlander": segmented(case, laws, False)}
        results = {name: paired(labels, case) for name, labels in results.items()}
        album.results(f"laws {case.name}", case, results)
        rows.append((case.name, wrong(case, laws), wrong(case, laws, False)))
    table("Laws' system (3.1): % wrong", ("image", "with labels", "without"), rows)


def report(cases: Mosaics, album: Album) -> None:
    noise_smoothing(album)
    feature_smoothing(cases.eight, album)
    error_rates(cases, album)
    error_curves(cases, album)
    class_statistics(cases)
    compatibilities(cases.first)
    feature_space(cases, album)
    thresholds(cases, album)
    laws_system(cases, album)
