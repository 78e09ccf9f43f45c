"""The Potts energy on a coarse grid, where several solutions cost less than one fine one."""

from dataclasses import replace

import numpy as np

from napari_texseg.stages.block import Block, Bytes, Floats, Mask, Triple, triple
from napari_texseg.stages.cells import cell_means, grown
from napari_texseg.stages.probabilities import cheapest
from napari_texseg.stages.solvers.borders import border_costs
from napari_texseg.stages.solvers.messages import Messages
from napari_texseg.stages.survey import Survey

_PITCH = 8  # pixels between the coarse grid's cells
_SWEEPS = 6
_MOST_COST = 12.0
_PIN = 160.0  # the worth of a cell full of paint
_STIFFNESS = 0.6  # of borders, for each pixel of region size

_PROBES = (80, 160)  # region sizes
_HARMS = (
    0.035,
    0.09,
    0.25,
)  # that the probes do to the mean cell, at which regions have these sizes:
_SIZES = (128, 24, 13)
_NOISES = (0.04, 0.16)  # that the first probe overrules in the mean cell, which need these sizes:
_NEEDED = (48, 128)
_SURVIVING = 0.75  # of a class's cells, below which it is too thin for the coarse grid
_SPARE = 0.03  # the part of an image that thin classes may take without counting


def stride_of(block: Block) -> Triple:
    finest = min(block.spacing[1:])
    pitches = np.multiply(block.cell, block.spacing) / finest
    return triple(np.maximum(np.round(_PITCH / pitches), 1))


def coarse(block: Block) -> Block:
    """A block's cells on the coarse grid."""
    stride = stride_of(block)
    index = tuple(slice(None, None, step) for step in stride)
    data, cell = np.ascontiguousarray(block.data[:, *index]), np.multiply(block.cell, stride)
    return replace(block, data=data, valid=block.valid[index], cell=triple(cell))


def evidence(costs: Block) -> Floats:
    """The costs from 0 for each cell's best class, bounded, and all 0 where it is not valid."""
    return np.asarray(np.minimum(costs.data - costs.data.min(axis=0), _MOST_COST) * costs.valid)


def pinned(costs: Floats, cover: Floats) -> Floats:
    """However fine the brush, the cells along the middle of a stroke are held to its class."""
    return np.asarray(costs - _PIN * np.square(cover / np.maximum(grown(cover), 1e-3)))


def stiffness(region_size: float, cell: Triple) -> np.float32:
    """What a border one cell long costs, if regions are to be of this size."""
    return np.float32(_STIFFNESS * region_size / min(cell[1:]))


class Trial:
    """Costs and features on the coarse grid, and the image that they are of."""

    def __init__(self, costs: Block, features: Block, image: Block, survey: Survey) -> None:
        self._costs, self._valid, self.cell = evidence(costs), costs.valid, costs.cell
        self.likeliest = cheapest(self._costs)  # by each cell's own evidence
        tones = cell_means(image.data, costs.cell)
        self._steps, self._weights = border_costs(features, tones, survey)

    def labels(self, region_size: float, cover: Floats | None = None) -> Bytes:
        costs = self._costs if cover is None else pinned(self._costs, cover)
        messages = Messages(costs, self._steps, self._weights * stiffness(region_size, self.cell))
        for _ in range(_SWEEPS):
            messages.sweep()
        return cheapest(messages.beliefs)

    def lost(self, labels: Bytes) -> Mask:
        """The cells whose own evidence is for a class that these labels mostly wiped out."""
        own = self.likeliest
        wanted, given = (
            np.bincount(each[self._valid], minlength=len(self._costs)) for each in (own, labels)
        )
        return np.asarray((given < _SURVIVING * wanted)[own])

    def region_size(self, cover: Floats | None = None) -> float:
        """Large if stiff borders change little; small if they wipe out real things.

        Noise is gone by the first probe, so what the second removes is structure. So is whatever
        is painted, and a class that the first probe takes from under its paint is too thin for it.
        Where there is little noise, small things are kept at no risk.
        """
        probes = [self.labels(size) for size in _PROBES]
        first, second = (np.take_along_axis(self._costs, labels[None], 0) for labels in probes)
        cells = max(self._valid.sum(), 1)
        harm = (second - first).sum(dtype=float) / cells
        if cover is not None:
            areas = np.bincount(self.likeliest[self._valid], minlength=len(cover))
            kept = [paint[probes[0] == k].sum() for k, paint in enumerate(cover)]
            paint = cover.sum(axis=(1, 2, 3))
            harm += max(areas @ ((paint - kept) / np.maximum(paint, 1e-6)) / cells - _SPARE, 0)
        needed = np.interp(first.sum(dtype=float) / cells, _NOISES, _NEEDED)
        return round(float(min(needed, np.exp(np.interp(harm, _HARMS, np.log(_SIZES))))))
