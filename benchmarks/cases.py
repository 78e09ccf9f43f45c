"""Read a folder of benchmark cases, score labels against them and paint new strokes on them.

The folder holds ``cases.json``: a list of entries with a ``suite``, a ``name`` and the relative
paths of an ``image``, its ``truth`` and its ``strokes``, and optionally ``prototypes``,
``channel_axis`` and ``spacing``.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

BRUSH_RADIUS = 4.5
STROKE_LENGTH = 80
_STARTS = 4


@dataclass(frozen=True)
class Case:
    """An image, its true classes (0 is not scored) and brush strokes on it (0 is unpainted)."""

    suite: str
    name: str
    image: np.ndarray
    truth: np.ndarray
    strokes: np.ndarray
    prototypes: tuple[np.ndarray, ...] = ()
    channel_axis: int | None = None
    spacing: tuple[float, ...] | None = None

    @property
    def reading(self) -> dict[str, object]:
        """The options that say how to read the image."""
        return {"channel_axis": self.channel_axis, "spacing": self.spacing}

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "Case":
        """The case with its image, truth and strokes all changed alike."""
        image, truth, strokes = map(change, (self.image, self.truth, self.strokes))
        return replace(self, image=image, truth=truth, strokes=strokes)


def load_cases(folder: str | Path, *suites: str) -> Iterator[Case]:
    """Yield the cases of the named suites, or all of them."""
    folder = Path(folder)
    for entry in json.loads((folder / "cases.json").read_text()):
        if suites and entry["suite"] not in suites:
            continue
        yield Case(
            suite=entry["suite"],
            name=entry["name"],
            image=iio.imread(folder / entry["image"]),
            truth=iio.imread(folder / entry["truth"]),
            strokes=iio.imread(folder / entry["strokes"]),
            prototypes=tuple(iio.imread(folder / file) for file in entry.get("prototypes", ())),
            channel_axis=entry.get("channel_axis"),
            spacing=tuple(entry["spacing"]) if entry.get("spacing") else None,
        )


def confusion(labels: np.ndarray, case: Case, *, painted: bool = False) -> np.ndarray:
    """Count pixels by true class (rows) and label (columns); painted ones only if `painted`."""
    scored = case.truth > 0 if painted else (case.truth > 0) & (case.strokes == 0)
    size = int(max(case.truth.max(), labels.max())) + 1
    pairs = case.truth[scored].astype(np.intp) * size + labels[scored].astype(np.intp)
    return np.bincount(pairs, minlength=size**2).reshape(size, size)


def error(labels: np.ndarray, case: Case, *, painted: bool = False) -> float:
    """Return the percentage of pixels that are wrong."""
    table = confusion(labels, case, painted=painted)
    return float(100 - 100 * table.trace() / table.sum())


def mean_iou(labels: np.ndarray, case: Case, *, painted: bool = False) -> float:
    """Return the intersection over union in percent, averaged over the true classes."""
    table = confusion(labels, case, painted=painted)
    true, given, both = table.sum(axis=1), table.sum(axis=0), table.diagonal()
    return float(100 * np.mean(both[true > 0] / (true + given - both)[true > 0]))


def matched_error(labels: np.ndarray, case: Case) -> float:
    """Return the percentage wrong after the best one-to-one matching of clusters to classes."""
    table = confusion(labels, case, painted=True)
    return float(100 - 100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def share_error(labels: np.ndarray, case: Case) -> float:
    """Return the worst class's error in area share, in percentage points."""
    table = confusion(labels, case, painted=True)
    return float(100 * np.abs(table.sum(axis=0) - table.sum(axis=1)).max() / table.sum())


def paint_strokes(truth: np.ndarray, per_class: int, seed: int) -> np.ndarray:
    """Paint wandering strokes inside each class of a plane, thinner where the class is thin."""
    random = np.random.default_rng(seed)
    strokes = np.zeros_like(truth)
    for label in np.unique(truth[truth > 0]):
        depth = ndimage.distance_transform_edt(np.pad(truth == label, 1))[1:-1, 1:-1]
        clearance = min(2.5 * BRUSH_RADIUS, np.quantile(depth[depth > 0], 0.6))
        path = np.zeros(truth.shape, bool)
        for _ in range(per_class):
            # As people do, start away from the class's earlier strokes.
            starts = random.choice(np.argwhere(depth >= clearance), _STARTS)
            gaps = cdist(starts, np.argwhere(path)).min(axis=1, initial=np.inf)
            path[_wander(starts[gaps.argmax()], depth >= clearance, random)] = True
        brushed = ndimage.distance_transform_edt(~path) <= np.clip(0.6 * clearance, 1, BRUSH_RADIUS)
        strokes[brushed & (truth == label)] = label
    return strokes


def _wander(
    start: np.ndarray, allowed: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Return the pixels of a gently curving path that turns away from where it may not go."""
    position = start.astype(float)
    heading = random.uniform(0, 2 * np.pi)
    path = [position]
    for _ in range(STROKE_LENGTH):
        for turn in np.geomspace(0.08, 3, 12):
            direction = heading + random.normal(0, turn)
            step = position + np.array([np.sin(direction), np.cos(direction)])
            pixel = np.rint(step).astype(int)
            if (pixel >= 0).all() and (pixel < allowed.shape).all() and allowed[tuple(pixel)]:
                position, heading = step, direction
                path.append(position)
                break
    return tuple(np.rint(path).astype(int).T)
