"""The default clusterer: cut the image into too many regions, then merge them."""

from typing import Literal

import numpy as np

from napari_texseg.stages.block import Block, Bytes, Floats, expand
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.clusterers.history import History
from napari_texseg.stages.clusterers.kinship import Weights
from napari_texseg.stages.clusterers.kmeans import kmeans
from napari_texseg.stages.clusterers.regions import Regions
from napari_texseg.stages.clusterers.terrain import Terrain
from napari_texseg.stages.survey import Survey
from napari_texseg.stages.threads import each

_SEEDS = 28
_MOST_PIECES = 160
_LEAST_PIECE = 24  # cells
_POSITION = 1.5  # how much a cell's place counts in the first cut, against a slow plane
_EDGE = 0.68  # the likeness across a border below which it follows an edge; 1 is no edge at all
_NEARLY = 0.77

# Between even textures, statistics can decide. The parts of an uneven one, such as a heap of
# stones, differ, so there it counts more that regions touch with no edge between them.
_EVEN = Weights(2.8, 1.3, slow=0.4, patches=2.6, contact=0, contrast=-0.2, seam=0, offset=0.8)
_UNEVEN = Weights(
    1.8, 1.3, slow=1.4, patches=1.2, contact=-0.3, contrast=-0.5, seam=-1.6, offset=1.5
)


class Merging(Clusterer, frozen=True):
    """Cuts the image into many regions, and merges those that are most likely one texture."""

    kind: Literal["merging"] = "merging"

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        if not features.valid.any():
            return np.zeros(image.shape, np.uint8)
        seeds = _SEEDS * min(-(-2 * (count or 1) // _SEEDS), 9)
        terrain = survey.learn("terrain", lambda: Terrain.of(features))
        history = survey.learn(("history", seeds), lambda: _history(terrain, seeds))
        paint = _paint(history.regions(count or min(history.natural_count(), 255)))
        return expand(terrain.on_grid(paint), terrain.grid.cell, image.shape) * image.valid


def _history(terrain: Terrain, seeds: int) -> History:
    """Textures are taken as uneven if the regions then end at edges, and explain nearly as much."""
    first = _first_cut(terrain, seeds)
    even, uneven = each(lambda way: History(first, *way), [(_EVEN, 0.7), (_UNEVEN, 2.6)])
    regions = uneven.regions(max(uneven.natural_count(), 2))
    length, likeness = regions.borders().sum(axis=(1, 2))
    if likeness < _EDGE * length and regions.gain() > _NEARLY * even.regions(regions.count).gain():
        return uneven
    return even


def _first_cut(terrain: Terrain, seeds: int) -> Regions:
    """Regions that are small enough to hold one texture each."""
    if not terrain.grid.data.any():
        return Regions(terrain, np.zeros(terrain.fine.shape[1], int))
    places = np.argwhere(terrain.grid.valid).T * np.minimum(terrain.grid.cell_spacing, 1e3)[:, None]
    places *= _POSITION / (places[1:].std(axis=1).mean() or 1)
    points = np.r_[terrain.blurred(terrain.slow), places].astype(np.float32)
    least = max(points.shape[1] * _SEEDS // (_MOST_PIECES * seeds), _LEAST_PIECE)
    seeds = min(seeds, points.shape[1] // (2 * least) + 2)
    regions = Regions.of(terrain, kmeans(points, _spread_out(points, seeds), 1e-2, 15).labels)
    for _ in range(2):
        regions = regions.redrawn(1.1, edges=1).in_pieces(least)
    return regions.redrawn(1.4)


def _spread_out(points: Floats, count: int) -> np.ndarray:
    """Arthur and Vassilvitskii's seeds for k-means, the same each time."""
    random, points = np.random.default_rng(0), points[:, :: points.shape[1] // 2500 + 1].T
    distances, seeds = np.full(len(points), 1e30), []
    for _ in range(count):
        seeds.append(random.choice(points, p=distances / distances.sum()))
        distances = np.minimum(distances, np.square(points - seeds[-1]).sum(axis=1) + 1e-9)
    return np.array(seeds)


def _paint(regions: Regions) -> Bytes:
    """Paint from 1, largest region first, but not on borders or on what looks like another."""
    labels, cells = regions.labels, np.arange(len(regions.labels))
    costs = regions.terrain.blurred(regions.costs(), 1.0)
    sure = (regions.cores(2) == labels) & (costs[labels, cells] < costs.min(axis=0) + 0.2)
    sure |= np.bincount(labels[sure], minlength=regions.count)[labels] == 0
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.asarray((ranks[labels] + 1) * sure, np.uint8)
