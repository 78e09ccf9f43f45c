"""The course of a merging, from which any number of regions can be had at once."""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.clusterers.kinship import Merge, Weights, merges
from napari_texseg.stages.clusterers.regions import Regions


class _Round(NamedTuple):
    start: Regions
    merges: list[Merge]

    def down_to(self, count: int) -> Regions:
        owners = np.arange(self.start.count)
        for kept, gone, _ in self.merges[: max(self.start.count - count, 0)]:
            owners[owners == gone] = kept
        return Regions.of(self.start.terrain, owners[self.start.labels])


class History:
    """Rounds of merging. Whenever half the regions are left, their borders are drawn again."""

    def __init__(self, regions: Regions, weights: Weights, stiffness: float) -> None:
        """`stiffness` is the cost of a cell's length of border."""
        self._stiffness = stiffness
        self._rounds = [_Round(regions, merges(regions, weights))]
        while regions.count > 4:
            regions = self._rounds[-1].down_to(-(-regions.count // 2)).redrawn(stiffness)
            self._rounds.append(_Round(regions, merges(regions, weights)))

    def regions(self, count: int) -> Regions:
        merged = self._round_of(count).down_to(count)
        redrawn = merged.redrawn(self._stiffness)
        return redrawn if redrawn.count == merged.count else merged

    def natural_count(self) -> int:
        """Where merging would first join two regions that are different classes."""
        for count in range(self._rounds[0].start.count, 1, -1):
            if self._round_of(count).merges[1 - count].distinct:
                return count
        return 1

    def _round_of(self, count: int) -> _Round:
        enough = [each for each in self._rounds if each.start.count >= count]
        return (enough or self._rounds[:1])[-1]
