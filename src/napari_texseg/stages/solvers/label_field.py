"""Labels under a Potts energy, and the ICM cycle that lowers it.

Cells are visited in colour order: no two of one colour are neighbours, so threads cannot change
the result. A cell is looked at again only when a neighbour has changed, or when the weights have
drifted far enough to use up its class's lead, which gives the same labels as looking at all.
"""

import itertools
from typing import NamedTuple

import numpy as np

from napari_texseg.stages.block import Block, Bytes, Floats, Spacing
from napari_texseg.stages.probabilities import softmin
from napari_texseg.stages.threads import kernel, spread

_SQUARED_RADII = (1, 2, 4, 5, 8)
_ABSENT = 255  # the label of the rim, and of cells that are not valid
_NEVER = np.finfo(np.float32).max
_STRETCH = 96  # cells that are passed over together; a multiple of every period of the colours
_CELLS = 1 << 17  # in one piece of work


class Weights(NamedTuple):
    """A class's energy is `data * (cost - low) + neighbour * others + penalty`."""

    data: float
    low: float
    neighbour: float
    penalties: np.ndarray


def neighbourhood(spacing: Spacing, order: int) -> np.ndarray:
    """Steps (n, 3) to the cells within the order's radius, and to the next along each axis."""
    steps = np.array(list(itertools.product(*(range(-n, n + 1) for n in spacing.steps(2)))))
    squares = np.square(steps * np.where(spacing.steps(1), spacing, 0)).sum(axis=1)
    near = (squares > 0) & (squares <= _SQUARED_RADII[order - 1] + 1e-6)
    return np.asarray(steps[near | (np.abs(steps).sum(axis=1) == 1)])


class LabelField:
    def __init__(self, costs: Block, labels: Bytes, order: int) -> None:
        self._block, self._costs = costs, np.ascontiguousarray(costs.data)
        self._steps = neighbourhood(costs.cell_spacing, order)
        self._rim = np.abs(self._steps).max(axis=0)
        self.classes, self.neighbours = len(costs.data), len(self._steps)
        present = labels if costs.valid.all() else np.where(costs.valid, labels, np.uint8(_ABSENT))
        self._labels = np.pad(present, np.c_[self._rim, self._rim], constant_values=_ABSENT)
        self._due = np.zeros(self._labels.shape, np.float32)  # the drift that ends each lead
        self._drift, self._settled = 0.0, False
        self._last: tuple[float, np.ndarray] | None = None
        self._counts = np.array([np.count_nonzero(present == k) for k in range(self.classes)])

    def labels(self) -> Bytes:
        return np.asarray(self._shifted((0, 0, 0)) * self._block.valid)

    def shares(self) -> np.ndarray:
        return np.asarray(self._counts / max(self._counts.sum(), 1))

    def disagreements(self) -> Bytes:
        """(k, z, y, x): how many of a cell's neighbours are of another class than each."""
        same = np.zeros(self._costs.shape, np.uint8)
        for k, step in itertools.product(range(self.classes), self._steps):
            same[k] += (self._shifted(step) == k).view(np.uint8)
        return np.asarray(same.sum(axis=0, dtype=np.uint8) - same)

    def probabilities(self, weights: Weights) -> Floats:
        """Each class's probability given the neighbours. The cell's own class is never outdone."""
        energies = weights.data * (self._costs - self._costs.min(axis=0))
        energies += np.float32(weights.neighbour) * self.disagreements()
        energies += weights.penalties.astype(np.float32)[:, None, None, None]
        energies -= energies.min(axis=0)
        np.put_along_axis(energies, self.labels()[None], -1e-3, axis=0)
        return softmin(energies / 2)

    def energy(self, weights: Weights) -> float:
        """The sum over the valid cells, with each pair of neighbours counted once."""
        labels, valid = self.labels(), self._block.valid
        own = np.take_along_axis(self._costs, labels[None], axis=0)[0]
        data = own.sum(dtype=np.float64, where=valid) - weights.low * self._counts.sum()
        forward = map(self._shifted, self._steps[self.neighbours // 2 :])
        pairs = sum(np.count_nonzero((o != labels) & (o != _ABSENT) & valid) for o in forward)
        return float(
            weights.data * data + weights.neighbour * pairs + weights.penalties @ self._counts
        )

    def sweep(self, weights: Weights) -> None:
        """One cycle. Leads are measured in costs, so that a fading data term is a drift too."""
        coupling, penalties = weights.neighbour / weights.data, weights.penalties / weights.data
        before = self._last or (coupling, penalties)
        moved = abs(coupling - before[0]) * self.neighbours + np.ptp(penalties - before[1])
        if self._settled and not moved:
            return
        self._drift, self._last, self._settled = self._drift + moved, (coupling, penalties), True
        (depth, height, width), periods = self._block.shape, self._rim + 1
        # Colours are tied to the whole image, so that a tile has the same.
        phase = -np.floor_divide(self._block.origin, self._block.cell)
        offsets = self._steps @ (self._labels[0].size, self._labels.shape[2], 1)
        for colour in np.ndindex(*periods[:2]):
            z, y = (phase[:2] + colour) % periods[:2]
            rows = (
                np.arange(z, depth, periods[0])[:, None] * height + np.arange(y, height, periods[1])
            ).ravel()

            def work(start: int, stop: int, rows: np.ndarray = rows) -> np.ndarray:
                return _visit(
                    self._costs, self._labels, self._due, rows[start:stop], phase[2], offsets,
                    coupling, penalties, self._drift,
                )  # fmt: skip

            for gained, lost in spread(work, len(rows), max(_CELLS // width, 1)):
                self._counts += gained - lost
                self._settled &= not gained.any()

    def _shifted(self, step: np.ndarray | tuple[int, ...]) -> Bytes:
        start = self._rim + step
        return self._labels[tuple(map(slice, start, start + self._block.shape))]


@kernel
def _visit(
    costs: Floats,
    padded: Bytes,
    padded_due: Floats,
    rows: np.ndarray,
    phase: int,
    offsets: np.ndarray,
    coupling: float,
    penalties: np.ndarray,
    drift: float,
) -> np.ndarray:
    """Update the due cells of some rows, and count the cells that each class gains and loses."""
    classes, depth, height, width = costs.shape
    rim_z, rim_y = (len(padded) - depth) // 2, (padded.shape[1] - height) // 2
    rim_x = (padded.shape[2] - width) // 2
    labels, due, now = padded.ravel(), padded_due.ravel(), np.float32(drift)
    moves, alike = np.zeros((2, classes), np.int64), np.zeros(_ABSENT + 1, np.int32)
    for row in rows:
        z, y = row // height, row % height
        first = ((z + rim_z) * padded.shape[1] + y + rim_y) * padded.shape[2] + rim_x
        for colour, stretch in np.ndindex(rim_x + 1, -(-width // _STRETCH)):
            left, right, waiting = stretch * _STRETCH, min((stretch + 1) * _STRETCH, width), False
            for at in range(np.uintp(first + left), np.uintp(first + right)):
                waiting |= due[at] <= now
            for x in range(left + (phase + colour) % (rim_x + 1), right * waiting, rim_x + 1):
                cell = np.uintp(first + x)
                if due[cell] > now:
                    continue
                own = labels[cell]
                if own == _ABSENT:
                    due[cell] = _NEVER
                    continue
                for offset in offsets:
                    alike[labels[np.uintp(first + x + offset)]] += 1
                best, least = own, costs[own, z, y, x] + penalties[own] - coupling * alike[own]
                second = 1e30
                for k in range(classes):
                    energy = costs[k, z, y, x] + penalties[k] - coupling * alike[k]
                    alike[k] = 0
                    if k != own:
                        second = min(second, max(energy, least))
                        best, least = (k, energy) if energy < least else (best, least)
                alike[_ABSENT] = 0
                due[cell] = (drift + second - least) * (1 - 1e-6)
                if best != own:
                    labels[cell] = best
                    moves[0, best] += 1
                    moves[1, own] += 1
                    for offset in offsets:
                        due[np.uintp(first + x + offset)] = 0
    return moves
