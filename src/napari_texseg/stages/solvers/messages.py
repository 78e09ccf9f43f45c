"""Sequential tree-reweighted message passing (Kolmogorov 2006) for a Potts energy on a grid.

No cell is linked to another in its own row, so a whole row sends its messages at once and every
loop vectorises. Links two columns across stand in for the missing horizontal ones.
"""

import numpy as np

from napari_texseg.stages.block import Bytes, Floats, Spacing
from napari_texseg.stages.threads import kernel

_RIM = 2  # empty columns after each row, which the longest links end in
_IN_PLANE = np.array([(0, 1, 0), (0, 1, 1), (0, 1, -1), (0, 1, 2), (0, 1, -2)])


def links(spacing: Spacing) -> tuple[np.ndarray, Floats]:
    """The steps (z, y, x) to a cell's later neighbours, and what cutting each link costs.

    By Cauchy and Crofton's formula, a border then costs about its length, in any direction.
    """
    unit = min(spacing.y, spacing.x)
    y, x = (_IN_PLANE[:, 1:] * spacing[1:]).T / unit
    angles = np.arctan2(y, x)
    ordered = np.sort(angles)
    around = np.r_[ordered[-1] - np.pi, ordered, ordered[0] + np.pi]
    sectors = (around[2:] - around[:-2])[np.searchsorted(ordered, angles)] / 2
    lengths = sectors / 2 / np.hypot(y, x)
    if not spacing.volumetric:
        return _IN_PLANE, lengths.astype(np.float32)
    return np.r_[_IN_PLANE, [(1, 0, 0)]], np.r_[lengths, unit / spacing.z].astype(np.float32)


def ends(step: np.ndarray) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Slices of a (z, y, x) array: the cells that have a link of this step, and where it leads."""
    first = tuple(slice(max(-move, 0), -move if move > 0 else None) for move in step)
    second = tuple(slice(max(move, 0), move if move < 0 else None) for move in step)
    return first, second


class Messages:
    """Lowers the sum of each cell's cost and of the weights of links between unequal labels."""

    def __init__(self, costs: Floats, steps: np.ndarray, weights: Floats) -> None:
        """Costs are (k, z, y, x). Weights are (link, z, y, x), 0 where a link leaves the grid."""
        self._costs, self._steps, self._weights = costs, steps, weights
        classes, depth, height, width = costs.shape
        row = classes * (width + _RIM) + 2 * _RIM
        self._sent = np.zeros((depth, height, len(steps), row), np.float32)
        self.beliefs = costs.copy()
        """(k, z, y, x): about the least energy that can be had with each label in each cell."""

    def sweep(self) -> None:
        """Pass messages down the grid, and back up."""
        for way in (1, -1):
            _pass(self._costs, self._steps, self._weights, self._sent, way, self.beliefs)

    def energy(self, labels: Bytes) -> float:
        total = np.take_along_axis(self._costs, labels[None], 0).sum(dtype=np.float64)
        for step, weights in zip(self._steps, self._weights, strict=True):
            first, second = ends(step)
            total += weights[first][labels[first] != labels[second]].sum(dtype=np.float64)
        return float(total)


@kernel
def _pass(
    costs: Floats, steps: np.ndarray, weights: Floats, sent: Floats, way: int, beliefs: Floats
) -> None:
    """Each link keeps its latest message, whichever way that went, at its earlier cell."""
    classes, depth, height, width = costs.shape
    stride = width + _RIM
    belief = np.zeros(sent.shape[3], np.float32)
    least = np.empty(width, np.float32)
    inner, share = belief[_RIM:-_RIM], np.float32(1 / len(steps))
    for count in range(depth * height):
        row = count if way > 0 else depth * height - 1 - count
        z, y = row // height, row % height
        for k in range(classes):
            own, given = inner[k * stride :], costs[k, z, y]
            for x in range(width):
                own[x] = given[x]
        for link in range(len(steps)):
            dz, dy, dx = steps[link, 0], steps[link, 1], steps[link, 2]
            later = sent[z, y, link, _RIM:]
            if z >= dz and y >= dy:
                earlier = sent[z - dz, y - dy, link, _RIM - dx :]
                for x in range(len(inner)):
                    inner[x] += later[x] + earlier[x]
            else:
                for x in range(len(inner)):
                    inner[x] += later[x]
        if way < 0:
            for k in range(classes):
                own, given = inner[k * stride :], beliefs[k, z, y]
                for x in range(width):
                    given[x] = own[x]
        for link in range(len(steps)):
            back = int(way < 0)
            at_z, at_y = z - back * steps[link, 0], y - back * steps[link, 1]
            if at_z < 0 or at_y < 0:
                continue
            messages, caps = sent[at_z, at_y, link, _RIM:], weights[link, at_z, at_y]
            source = belief[_RIM + back * steps[link, 2] :]
            least[:] = 1e30
            for k in range(classes):
                own, message = source[k * stride :], messages[k * stride :]
                for x in range(width):
                    least[x] = min(least[x], share * own[x] - message[x])
            for k in range(classes):
                own, message = source[k * stride :], messages[k * stride :]
                for x in range(width):
                    excess = max(share * own[x] - message[x] - least[x], np.float32(0))
                    message[x] = min(excess, caps[x])
