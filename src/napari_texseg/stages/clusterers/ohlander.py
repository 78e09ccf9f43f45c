"""Ohlander's recursive splitting of regions at histogram valleys (Hsiao 1987, section 3.1)."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import ndimage

from napari_texseg.stages.block import Block, Bytes, Floats, Mask, expand
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.reducers.base import project
from napari_texseg.stages.reducers.principal import Principal
from napari_texseg.stages.sampling import scattered_cells
from napari_texseg.stages.survey import Survey

_SAMPLED = 2**16  # cells that the components, and each histogram, rest on
_TAILS = (0.5, 99.5)  # percentiles that a histogram spans, so that outliers cannot squeeze it


class Ohlander(Clusterer, frozen=True):
    """Splits regions wherever a principal component has two modes. It leaves no model."""

    final = True

    kind: Literal["ohlander"] = "ohlander"
    components: int = Field(3, ge=1, le=64, description="How many principal components to use.")
    bins: int = Field(64, ge=8, le=1024, description="Bins of each histogram.")
    valley: float = Field(
        0.9,
        gt=0,
        lt=1,
        description="A region splits where its histogram falls below this share of the peaks on "
        "both sides. More gives more regions.",
    )
    smallest: float = Field(
        0.01,
        ge=0.004,
        le=0.5,
        description="The least share of the image that a region holds. Smaller pieces join the "
        "nearest region.",
    )

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        if not features.valid.any():
            return np.zeros(image.shape, np.uint8)
        planes, regions = survey.learn("regions", lambda: self._regions(features))
        merged = _merged(planes, regions, count) if count else regions
        return expand(merged, features.cell, image.shape)

    def _regions(self, features: Block) -> tuple[Floats, Bytes]:
        cells = Block(features.data, features.valid)
        samples = Samples.under(features.valid.view(np.uint8), cells, (1,), _SAMPLED)
        planes = project(features, Principal(components=self.components).learn(samples)).data
        regions = self.split(planes, features.valid)
        if (regions[features.valid] == 0).any():
            steps = np.minimum(features.cell_spacing, max(features.shape))
            nearest = ndimage.distance_transform_edt(regions == 0, steps, False, True)
            regions = regions[*nearest] * features.valid
        return planes, regions

    def split(self, planes: Floats, valid: Mask) -> Bytes:
        """Regions from 1 in which no plane has two modes; 0 for pieces too small to be one."""
        least = max(self.smallest * np.count_nonzero(valid), 2)
        regions, found = np.zeros(valid.shape, np.uint8), 0
        stack = [(np.zeros(3, int), valid)]
        while stack:
            corner, mask = stack.pop()
            box = tuple(map(slice, corner, corner + mask.shape))
            sides = self._sides(planes[:, *box], mask, least)
            parts = [part for side in sides for part in _connected(side, least)]
            stack += [(corner + offset, part) for offset, part in parts]
            if not parts:
                found += 1
                regions[box][mask] = found
        return regions

    def _sides(self, planes: Floats, mask: Mask, least: float) -> list[Mask]:
        """The cells below and above the deepest valley, if there is one."""
        where, share = scattered_cells(mask, _SAMPLED), least / np.count_nonzero(mask)
        valleys = [self._valley(plane[where], share) for plane in planes]
        (depth, threshold), plane = min(zip(valleys, planes, strict=True), key=lambda v: v[0])
        if depth >= self.valley:
            return []
        return [mask & (plane < threshold), mask & (plane >= threshold)]

    def _valley(self, values: Floats, least_share: float) -> tuple[float, float]:
        """The lowest ratio of a bin to the lesser of the peaks on its two sides, and its value."""
        low, high = np.percentile(values.astype(np.float64), _TAILS, method="nearest")
        if high - low <= 1e-5 * max(abs(low), abs(high), 1):
            return 1.0, 0.0
        counts, edges = np.histogram(values, np.linspace(low, high, self.bins + 1))
        smooth = ndimage.gaussian_filter1d(counts.astype(float), self.bins / 32, mode="constant")
        peaks = np.minimum(np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1])
        below = (np.cumsum(counts) - counts / 2) / counts.sum()
        ratios = np.where(
            np.minimum(below, 1 - below) >= least_share, (smooth + 1) / (peaks + 1), 1
        )
        deepest = np.flatnonzero(ratios == ratios.min())
        middle = deepest[len(deepest) // 2]
        return ratios[middle], edges[middle : middle + 2].mean()


def _connected(mask: Mask, least: float) -> list[tuple[np.ndarray, Mask]]:
    """The large connected parts of a mask: the corner of each one's box, and it within that."""
    parts = ndimage.label(mask)[0]
    large = np.bincount(parts.ravel()) >= least
    large[0] = False
    parts = (np.cumsum(large) * large).astype(np.uint8)[parts]
    return [
        (np.array([edge.start for edge in box]), parts[box] == number)
        for number, box in enumerate(ndimage.find_objects(parts), 1)
    ]


def _merged(planes: Floats, regions: Bytes, count: int) -> Bytes:
    """Join the regions whose union adds least to the squared error, until `count` are left."""
    flat = regions.ravel()
    sizes = np.bincount(flat)[1:].astype(float)
    sums = np.stack([np.bincount(flat, plane.ravel())[1:] for plane in planes], axis=1)
    owners = np.arange(len(sizes))
    while len(sizes) > count:
        means = sums / sizes[:, None]
        added = np.square(means[:, None] - means).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(added, np.inf)
        kept, gone = sorted(np.unravel_index(added.argmin(), added.shape))
        sizes[kept] += sizes[gone]
        sums[kept] += sums[gone]
        sizes, sums = np.delete(sizes, gone), np.delete(sums, gone, axis=0)
        owners = np.where(owners == gone, kept, owners - (owners > gone))
    return np.append(0, owners + 1).astype(np.uint8)[regions]
