"""The default clusterer: cut the image into too many regions, then merge them."""

from typing import Literal, NamedTuple

import numpy as np

from napari_texseg.stages.block import Block, Bytes, Floats, expand
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.clusterers.kinship import Merge, merges
from napari_texseg.stages.clusterers.kmeans import kmeans
from napari_texseg.stages.clusterers.regions import Gaussians, Regions
from napari_texseg.stages.clusterers.terrain import Terrain
from napari_texseg.stages.survey import Survey

_SEEDS = 28
_MOST_PIECES = 160
_LEAST_PIECE = 24  # cells
_POSITION = 1.5  # how much a cell's place counts in the first cut, against a slow plane
_DISTINCT = 0.0  # the cost of a merge from which two regions are different classes
_PERSISTENCES = (0.14, 0.20)
_STIFFNESSES = (0.7, 2.6)


class Merging(Clusterer, frozen=True):
    """Cuts the image into many regions, and merges those that are most likely one texture."""

    kind: Literal["merging"] = "merging"

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        if not features.valid.any():
            return np.zeros(image.shape, np.uint8)
        seeds = _SEEDS * min(-(-2 * (count or 1) // _SEEDS), 9)
        terrain = survey.learn("terrain", lambda: Terrain.of(features))
        history = survey.learn(("history", seeds), lambda: _History(terrain, seeds))
        paint = _paint(history.regions(count or history.natural_count()))
        return expand(terrain.on_grid(paint), terrain.grid.cell, image.shape) * image.valid


class _Round(NamedTuple):
    start: Regions
    merges: list[Merge]

    def down_to(self, count: int) -> Regions:
        owners = np.arange(self.start.count)
        for kept, gone, _ in self.merges[: max(self.start.count - count, 0)]:
            owners[owners == gone] = kept
        return Regions.of(self.start.terrain, owners[self.start.labels])


class _History:
    """Rounds of merging. Whenever half the regions are left, their borders are drawn again."""

    def __init__(self, terrain: Terrain, seeds: int) -> None:
        regions = _first_cut(terrain, seeds)
        unevenness = float(np.interp(_persistence(regions), _PERSISTENCES, (0, 1)))
        self._stiffness = float(np.interp(unevenness, (0, 1), _STIFFNESSES))
        self._rounds = [_Round(regions, merges(regions, unevenness))]
        while regions.count > 4:
            regions = self._rounds[-1].down_to(-(-regions.count // 2)).redrawn(self._stiffness)
            self._rounds.append(_Round(regions, merges(regions, unevenness)))

    def regions(self, count: int) -> Regions:
        merged = self._round_of(count).down_to(count)
        redrawn = merged.redrawn(self._stiffness)
        return redrawn if redrawn.count == merged.count else merged

    def natural_count(self) -> int:
        """Where merging would first join two regions that differ."""
        for count in range(self._rounds[0].start.count, 1, -1):
            if self._round_of(count).merges[1 - count].cost > _DISTINCT:
                return min(count, 255)
        return 1

    def _round_of(self, count: int) -> _Round:
        enough = [each for each in self._rounds if each.start.count >= count]
        return (enough or self._rounds[:1])[-1]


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


def _persistence(regions: Regions) -> float:
    """How much of the variation within regions outlasts a blur. The more, the less cells prove."""
    fine = regions.terrain.fine
    means = Gaussians.of(fine, regions.labels, regions.count).means.T.astype(np.float32)
    departures = fine - means[:, regions.labels]
    return float(regions.terrain.blurred(departures).var() / (departures.var() + 1e-9))


def _paint(regions: Regions) -> Bytes:
    """Paint from 1, largest region first, but not on borders or on what looks like another."""
    labels, cells = regions.labels, np.arange(len(regions.labels))
    costs = regions.terrain.blurred(regions.costs(), 1.0)
    sure = (regions.cores == labels) & (costs[labels, cells] < costs.min(axis=0) + 0.2)
    sure |= np.bincount(labels[sure], minlength=regions.count)[labels] == 0
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.asarray((ranks[labels] + 1) * sure, np.uint8)
