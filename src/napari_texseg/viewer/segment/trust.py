"""How far to trust a model: the whole method is tried on strokes that it has not seen."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from napari_texseg.pipeline.fit import fit
from napari_texseg.pipeline.job import Job, Step
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.places import Place
from napari_texseg.pipeline.presets import DEFAULT
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.survey import Survey
from napari_texseg.viewer.segment.hint import uncertainty

IMAGES, STROKES, PARTS = "images", "strokes", "parts of strokes"
"""What is held out: PARTS if half the classes have only one stroke, which has to be cut."""

_FOLDS = 3
_DAB = 0.1  # of a class's largest stroke: anything smaller could not stand in for that
_MOST_PLACES = 4  # of one large image or stack, that are labelled in each fold
_CONFUSED = 0.1  # of two classes' held-out pixels, taken for each other


@dataclass
class Trust:
    ids: tuple[int, ...]
    held_out: str
    # Held-out pixels by painted class and given class: before the spatial step, and after it.
    confusion: np.ndarray
    doubts: list[float] = field(default_factory=list)  # of the model itself, in each place tried
    changes: list[float] = field(default_factory=list)  # the share relabelled by holding out

    def held_out_accuracy(self, areas: np.ndarray) -> float | None:
        """The share of held-out pixels that is right, each class counting as much as its area."""
        tried = self.confusion[1].sum(axis=1)
        if not (weights := areas * (tried > 0)).any():
            return None
        return float(np.average(self.confusion[1].diagonal() / tried.clip(1), weights=weights))

    def accuracy(self, areas: np.ndarray) -> float | None:
        """The share of the image that is right.

        Strokes keep clear of borders, so the model's own doubt is a floor under the error. One
        stroke that fails is a poor sample, so the area that holding out changes is a ceiling: of
        that, half is put down to this model. Parts of one stroke are too alike to count at all.
        """
        accuracy = self.held_out_accuracy(areas)
        if accuracy is None or not self.doubts:
            return None if self.held_out == PARTS else accuracy
        doubt, change = float(np.mean(self.doubts)), float(np.mean(self.changes))
        return float(np.clip(accuracy, 1 - doubt - change / 2, 1 - doubt))

    @property
    def confused(self) -> tuple[int, int] | None:
        """The two classes that are told apart worst, if that is badly."""
        both = self.confusion.sum(axis=0)
        rates = both / both.sum(axis=1, keepdims=True).clip(1)
        mutual = np.triu(rates + rates.T, 1) / 2
        first, second = np.unravel_index(mutual.argmax(), mutual.shape)
        return (self.ids[first], self.ids[second]) if mutual.max() > _CONFUSED else None


def estimate_trust(
    model: Trained, sources: Sequence[Source], strokes: Sequence[Strokes], method: Method
) -> Generator[None, None, Trust]:
    """Hold out whole images where the others show every class, and else whole strokes."""
    ids, held_out = model.classes, IMAGES
    folds = [np.full(len(drawn), number % _FOLDS) for number, drawn in enumerate(strokes)]
    if not all(len(_folds_with(label, strokes, folds)) > 1 for label in ids):
        folds, held_out = _stroke_folds(sources, strokes, ids)
    trust = Trust(ids, held_out, np.zeros((2, len(ids), len(ids)), np.int64))
    # Only the default's probabilities are known to match its errors.
    bounded = held_out == STROKES and method.solver.kind == DEFAULT.solver.kind
    own = [_Reference(Job(model, *pair)) for pair in zip(sources, strokes, strict=True)]
    for fold in range(_FOLDS):
        kept = [_part(drawn, dealt != fold) for drawn, dealt in zip(strokes, folds, strict=True)]
        held = [_part(drawn, dealt == fold) for drawn, dealt in zip(strokes, folds, strict=True)]
        if not any(held):
            continue
        yield
        try:
            reduced = fit(sources, kept, method)
        except ValueError:  # what is left of a class is masked
            continue
        for source, known, unknown, reference in zip(sources, kept, held, own, strict=True):
            job = Job(reduced, source, known)
            for place in _places(job, unknown):
                first, last = yield from _ends(job, place)
                labels = last.labels
                _count(
                    trust,
                    unknown.draw(place.plane, job.source.extent, place.core, ids),
                    first,
                    labels,
                )
                if bounded:
                    yield from reference.compare(trust, place, labels)
    return trust


class _Reference:
    """What the model of all the strokes gives, worked out once for each place."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._known: dict[Place, tuple[np.ndarray, float]] = {}

    def compare(self, trust: Trust, place: Place, labels: np.ndarray) -> Iterator[None]:
        if place not in self._known:
            _, last = yield from _ends(self._job, place)
            self._known[place] = last.labels, float(uncertainty(last.probabilities).sum())
        own, doubt = self._known[place]
        valid = int(np.count_nonzero(own)) or 1
        trust.doubts.append(doubt / valid)
        trust.changes.append(int(np.count_nonzero(own != labels)) / valid)


def _places(job: Job, held: Strokes) -> list[Place]:
    extent = job.source.extent
    places = [
        place
        for plane in held.planes(extent)
        for place in job.tiling.around(plane, held.on(plane, extent).positions)
    ]
    return places[:: len(places) // (_MOST_PLACES + 1) + 1]


def _ends(job: Job, place: Place) -> Generator[None, None, tuple[np.ndarray, Step]]:
    """The labels before the spatial step, and the last step."""
    for step in job.steps(place.plane, place.core, Survey()):
        if step.iteration == 0:
            first = step.labels
        yield
    return first, step


def _count(trust: Trust, painted: np.ndarray, *results: np.ndarray) -> None:
    where = np.flatnonzero(painted)
    for table, labels in zip(trust.confusion, results, strict=True):
        true, given = painted.ravel()[where] - 1, labels.ravel()[where]
        np.add.at(table, (true[given != 0], np.searchsorted(trust.ids, given[given != 0])), 1)


def _part(strokes: Strokes, keep: np.ndarray) -> Strokes:
    return Strokes(strokes.positions[keep], strokes.labels[keep])


def _folds_with(label: int, strokes: Sequence[Strokes], folds: list[np.ndarray]) -> set[int]:
    pairs = zip(strokes, folds, strict=True)
    return {int(own[0]) for drawn, own in pairs if label in drawn.ids}


def _stroke_folds(
    sources: Sequence[Source], strokes: Sequence[Strokes], ids: tuple[int, ...]
) -> tuple[list[np.ndarray], str]:
    """Each painted pixel's fold. A class's strokes are dealt out in turn, or a lone one is cut."""
    starts = np.cumsum([0, *map(len, strokes)])
    labels = np.concatenate([drawn.labels for drawn in strokes])
    pieces = np.concatenate(
        [
            start + _connected(drawn, source.shape[-1])
            for source, drawn, start in zip(sources, strokes, starts, strict=False)
        ]
    )
    folds, lone = np.full(len(labels), -1), 0
    for turn, label in enumerate(ids):
        own = np.flatnonzero(labels == label)
        _, numbers, sizes = np.unique(pieces[own], return_inverse=True, return_counts=True)
        large = sizes >= _DAB * sizes.max()
        lone += large.sum() == 1
        if large.sum() > 1:
            folds[own] = np.where(large, (np.cumsum(large) - 1 + turn) % _FOLDS, -1)[numbers]
        elif len(own) >= _FOLDS:
            image = int(np.searchsorted(starts, own[0], "right")) - 1
            points = np.unravel_index(
                strokes[image].positions[own - starts[image]], sources[image].shape
            )
            order = np.argsort(max(points, key=np.ptp), kind="stable")
            folds[own[order]] = np.arange(len(own)) * _FOLDS // len(own)
    return np.split(folds, starts[1:-1]), PARTS if 2 * lone >= len(ids) else STROKES


def _connected(strokes: Strokes, width: int) -> np.ndarray:
    """For each painted pixel, the number of the stroke that it is part of."""
    positions, labels, count = strokes.positions, strokes.labels, len(strokes)
    wanted = positions[:, None] + (1, width - 1, width, width + 1)
    found = np.minimum(np.searchsorted(positions, wanted), count - 1)
    touching = (positions[found] == wanted) & (labels[found] == labels[:, None])
    links = np.nonzero(touching)[0], found[touching]
    graph = sparse.coo_array((np.ones(len(links[0]), bool), links), shape=(count, count))
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])
