"""The figures of Schwartz and Pedrini (2006), on Hsiao's mosaics: theirs are not to be had."""

import numpy as np

import napari_texseg as ts
from benchmarks.cases import Case
from benchmarks.papers.mosaics import Mosaics, segmented, wrong
from benchmarks.papers.report import Album, paired, table
from napari_texseg.api.stack import Stack
from napari_texseg.stages.solvers.icm import energy_terms
from napari_texseg.stages.survey import Survey

PUBLISHED = ts.METHODS["schwartz"]
WIDER = PUBLISHED.but(
    features=[ts.features.Wavelets(window=16, logarithm=True)],
    clusterer=ts.clusterers.Coarse(window=16, step=8),
)
WINDOWS = {"8 x 8": PUBLISHED, "16 x 16, logarithms": WIDER}
ENERGIES = ("data only", "plain", "deng-clausi", "scaled")


def coarse_stage(case: Case, method: ts.Method) -> tuple[np.ndarray, np.ndarray]:
    """The features, and the coarse labels."""
    planes = ts.extract_features(case.image, *method.features)
    return planes, ts.cluster(planes, int(case.truth.max()), method.clusterer)


def stages(case: Case, album: Album) -> None:
    panels, rows = {}, []
    for name, method in WINDOWS.items():
        coarse = paired(coarse_stage(case, method)[1], case)
        start = paired(
            segmented(case, method.but(solver=method.solver.but(iterations=1)), False), case
        )
        panels |= {f"{name}: coarse labels": coarse, f"{name}: after one cycle": start}
        rows.append(
            (name, 100 * np.mean(coarse > 0), 100 * np.mean((coarse != case.truth)[coarse > 0]))
        )
    album.pictures("schwartz-1", panels)
    table(
        f"Figure 1: coarse labels on {case.name}",
        ("windows", "% labelled", "% of those wrong"),
        rows,
    )


def histograms(case: Case, album: Album) -> None:
    stack = Stack.of_planes(*coarse_stage(case, PUBLISHED), PUBLISHED.classifier, {})
    planes = stack.only().image
    costs = PUBLISHED.classifier.learn(stack.samples()).costs(planes, Survey())
    terms = energy_terms(planes.holding(costs), PUBLISHED.solver)
    with album.figure("schwartz-2", 2) as axes:
        for panel, title, data in zip(
            axes, ("before", "after"), (terms.data, terms.scaled), strict=True
        ):
            both = [data.ravel(), terms.neighbour.ravel()]
            panel.hist(both, 40, log=True, label=["data term", "neighbour term"])
            panel.set(title=f"{title} scaling", xlabel="energy")
            panel.legend()


def energies(cases: Mosaics, album: Album) -> None:
    rows = []
    for case in cases[1:]:
        for name, method in WINDOWS.items():
            methods = {e: method.but(solver=method.solver.but(energy=e)) for e in ENERGIES}
            for labelled in (False, True):
                errors = [wrong(case, each, labelled) for each in methods.values()]
                rows.append((case.name, name, "yes" if labelled else "no", *errors))
            results = {e: paired(segmented(case, each, False), case) for e, each in methods.items()}
            album.results(f"schwartz-3 {case.name} window {method.clusterer.window}", case, results)
    table("Figure 3: % wrong by energy", ("image", "windows", "labels", *ENERGIES), rows)


def report(cases: Mosaics, album: Album) -> None:
    stages(cases.first, album)
    histograms(cases.first, album)
    energies(cases, album)
