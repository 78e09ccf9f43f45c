"""How far to trust a model: the whole method is tried on strokes that it has not seen."""

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from napari_texseg.pipeline.fit import fit
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.survey import Survey

_FOLDS = 3
_MOST_PLACES = 4  # of one large image or stack, that are labelled in each fold
_CONFUSED = 0.1  # of two classes' held-out pixels, taken for each other by the features alone


class Trust(NamedTuple):
    """Held-out pixels by painted class (rows) and given class (columns), in the order of `ids`."""

    ids: tuple[int, ...]
    confusion: np.ndarray
    feature_confusion: np.ndarray  # before the spatial step
    held_out: str  # "images", "strokes", or "parts of strokes" if a class has only one

    def accuracy(self, areas: np.ndarray) -> float | None:
        """The share that is right, with each class counting as much as its area."""
        tried = self.confusion.sum(axis=1)
        if not (weights := areas * (tried > 0)).any():
            return None
        return float(np.average(self.confusion.diagonal() / np.maximum(tried, 1), weights=weights))

    @property
    def confused(self) -> tuple[int, int] | None:
        """The two classes that the features tell apart worst, if they do that badly."""
        rates = self.feature_confusion / np.maximum(self.feature_confusion.sum(axis=1), 1)[:, None]
        mutual = np.triu(rates + rates.T, 1) / 2
        first, second = np.unravel_index(mutual.argmax(), mutual.shape)
        return (self.ids[first], self.ids[second]) if mutual.max() > _CONFUSED else None


def estimate_trust(
    sources: Sequence[Source], strokes: Sequence[Strokes], method: Method
) -> Generator[None, None, Trust]:
    """Hold out whole images where the others show every class, and else whole strokes."""
    ids = tuple(sorted({label for drawn in strokes for label in drawn.ids}))
    folds = [np.full(len(drawn), number % _FOLDS) for number, drawn in enumerate(strokes)]
    held_out = "images"
    if not all(len(_folds_with(label, strokes, folds)) > 1 for label in ids):
        folds, held_out = _stroke_folds(sources, strokes, ids)
    tables = np.zeros((2, len(ids), len(ids)), np.int64)
    for fold in range(_FOLDS):
        kept = [_part(drawn, own != fold) for drawn, own in zip(strokes, folds, strict=True)]
        held = [_part(drawn, own == fold) for drawn, own in zip(strokes, folds, strict=True)]
        if not any(held):
            continue
        yield
        try:
            model = fit(sources, kept, method)
        except ValueError:  # what is left of a class is masked
            continue
        for source, known, unknown in zip(sources, kept, held, strict=True):
            if len(unknown):
                yield from _try(Job(model, source, known), unknown, ids, tables)
    return Trust(ids, tables[1], tables[0], held_out)


def _try(job: Job, held: Strokes, ids: tuple[int, ...], tables: np.ndarray) -> Iterator[None]:
    """Add how the held-out pixels are labelled at the solver's first step and at its last."""
    extent = job.source.extent
    places = [
        place
        for plane in held.planes(extent)
        for place in job.tiling.around(plane, held.on(plane, extent).positions)
    ]
    for place in places[:: -(-len(places) // _MOST_PLACES)]:
        painted = held.draw(place.plane, extent, place.core, ids).ravel()
        where = np.flatnonzero(painted)
        for step in job.steps(place.plane, place.core, Survey()):
            if step.iteration == 0:
                first = step.labels
            yield
        for table, labels in zip(tables, (first, step.labels), strict=True):
            given = labels.ravel()[where]
            valid = given != 0
            np.add.at(table, (painted[where][valid] - 1, np.searchsorted(ids, given[valid])), 1)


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
    folds, held_out = np.full(len(labels), -1), "strokes"
    for turn, label in enumerate(ids):
        own = np.flatnonzero(labels == label)
        numbers = np.unique(pieces[own], return_inverse=True)[1]
        if numbers.any():
            folds[own] = (numbers + turn) % _FOLDS
        elif len(own) >= _FOLDS:
            image = int(np.searchsorted(starts, own[0], "right")) - 1
            points = np.unravel_index(
                strokes[image].positions[own - starts[image]], sources[image].shape
            )
            order = np.argsort(max(points, key=np.ptp), kind="stable")
            folds[own[order]] = np.arange(len(own)) * _FOLDS // len(own)
            held_out = "parts of strokes"
    return np.split(folds, starts[1:-1]), held_out


def _connected(strokes: Strokes, width: int) -> np.ndarray:
    """For each painted pixel, the number of the stroke that it is part of."""
    positions, labels, count = strokes.positions, strokes.labels, len(strokes)
    wanted = positions[:, None] + (1, width - 1, width, width + 1)
    found = np.minimum(np.searchsorted(positions, wanted), count - 1)
    touching = (positions[found] == wanted) & (labels[found] == labels[:, None])
    links = np.nonzero(touching)[0], found[touching]
    graph = sparse.coo_array((np.ones(len(links[0]), bool), links), shape=(count, count))
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])
