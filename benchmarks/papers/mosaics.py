"""The thesis's test images, all cut from USC-SIPI's texture mosaic 2, and the runs on them."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

import napari_texseg as ts
from benchmarks.cases import Case, error, matched_error

HSIAO = ts.METHODS["hsiao"]
PLAIN_WINDOW = HSIAO.but(features=[ts.features.Laws(window=15)], smoother=None)
TEXTURES = {"grass": 1, "leather": 6, "pigskin": 5, "water": 2, "raffia": 7}
"""In the order of the thesis's classes, with their ids in the eight-texture mosaic."""
REGIONS = {
    "overall": np.s_[:],
    "128 x 128": np.s_[:256],
    "64 x 64": np.s_[256:, :256],
    "32 x 32": np.s_[256:384, 256:],
    "16 x 16": np.s_[384:, 256:],
}
_SEMI_AXES = (72, 44)  # of the raffia ellipse, which the thesis only draws


class Mosaics(NamedTuple):
    """Each one's strokes are what it is trained on."""

    eight: Case
    first: Case
    second: Case

    @classmethod
    def of(cls, usc: list[Case]) -> Self:
        whole = next(case for case in usc if case.name == "texmos2")
        top = np.where(np.indices(whole.truth.shape)[0] < 256, whole.truth, 0)
        numbers = np.zeros(9, np.uint8)
        numbers[[*TEXTURES.values()]] = range(1, 6)
        image, truth = whole.image[:256, :256], numbers[whole.truth[:256, :256]]
        y, x = np.indices(truth.shape) - 127.5
        ellipse = np.hypot((x - y) / _SEMI_AXES[0], (x + y) / _SEMI_AXES[1]) < np.sqrt(2)
        raffia = np.pad(whole.image[128:256, 256:384], 64)
        five = np.where(ellipse, 5, truth)
        return cls(
            replace(whole, name="eight textures", strokes=top),
            Case("usc", "mosaic 1", image, truth, truth),
            Case("usc", "mosaic 2", np.where(ellipse, raffia, image), five, five),
        )


def segmented(case: Case, method: ts.Method, labelled: bool = True) -> np.ndarray:
    """The model alone gives the labels, so that no stroke is handed back as an answer."""
    if labelled:
        return ts.fit(case.image, case.strokes, method=method).predict(case.image)
    return ts.segment(case.image, method=method, n_classes=int(case.truth.max()))


def wrong(case: Case, method: ts.Method, labelled: bool = True) -> float:
    """The percentage of all pixels; clusters are first paired with classes."""
    labels = segmented(case, method, labelled)
    return error(labels, case, painted=True) if labelled else matched_error(labels, case)


def right_by_region(case: Case, method: ts.Method) -> list[float]:
    """A column of Table 3.1."""
    right = segmented(case, method) == case.truth
    return [100 * right[region].mean() for region in REGIONS.values()]


def features(case: Case) -> np.ndarray:
    """Hsiao's four planes, in the thesis's units."""
    return ts.smooth(ts.extract_features(case.image, normalise=False))


def undecided(probabilities: np.ndarray, threshold: float) -> float:
    """The percentage of (pixel, class) entries that are neither 0 nor 1 after thresholding."""
    start = next(ts.refine(probabilities, ts.solvers.Peleg(threshold=threshold))).probabilities
    return 100 * np.mean((start > 0) & (start < 1)) if threshold else 100.0
