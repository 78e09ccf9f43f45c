"""From cells to pixels: interpolation, and borders that follow the pixels' own tones."""

from typing import NamedTuple, Self

import numpy as np

from napari_texseg.stages.block import Block, Bytes, Floats, Mask, Triple
from napari_texseg.stages.probabilities import cheapest
from napari_texseg.stages.sampling import scattered_cells
from napari_texseg.stages.threads import kernel, spread

_PIXELS_PER_TASK = 1 << 17
_SEPARATIONS = (1.4, 2.4)  # of two classes' tones, in deviations: from no say to their full say
_SAY = 0.8  # the lead in membership that a pixel's tone can overturn
_NOISE = 0.01  # the least variance of a tone


class Contrasts(NamedTuple):
    """For each pair of classes, how a pixel's channels speak for the first against the second."""

    lines: Floats  # (k, k, c + 1): slopes and an intercept, 1 at one's mean and -1 at the other's
    says: Floats  # (k, k): nothing where the tones overlap, as those of most textures do

    @classmethod
    def of(cls, tones: Floats, beliefs: Floats, valid: Mask) -> Self:
        """Fisher's discriminants of the cells' tones, (c, z, y, x), as they are now labelled."""
        cells = scattered_cells(valid, 2**13)
        values, labels = tones[:, *cells].astype(float), cheapest(beliefs[:, *cells])
        counts = np.bincount(labels, minlength=len(beliefs))
        sums = np.stack([np.bincount(labels, row, len(counts)) for row in values], axis=1)
        means = sums / np.maximum(counts, 1)[:, None]
        values -= means[labels].T
        pooled = values @ values.T / max(len(labels), 1) + _NOISE * np.eye(len(values))
        scaled = np.linalg.solve(pooled, means.T).T
        axes = scaled[:, None] - scaled
        gaps = np.einsum("abc,abc->ab", axes, means[:, None] - means)
        spreads = _NOISE * np.square(axes).sum(axis=2) + 1e-12
        for index in np.flatnonzero(counts):
            spreads[index] += np.square(axes[index] @ values[:, labels == index]).mean(axis=1)
        says = _SAY * np.interp(gaps / np.sqrt((spreads + spreads.T) / 2), _SEPARATIONS, (0, 1))
        slopes = 2 * axes / np.maximum(gaps, 1e-6)[..., None]
        middles = np.einsum("abc,abc->ab", slopes, means[:, None] + means) / 2
        lines = np.dstack([slopes, -middles]).astype(np.float32, order="C")
        return cls(lines, (says * np.outer(counts > 3, counts > 3)).astype(np.float32, order="C"))


def sharpened(
    memberships: Floats, cell: Triple, image: Block, contrasts: Contrasts | None
) -> Bytes:
    """Each pixel's class of most membership, or the runner-up if its tone says so."""
    classes, (depth, height, width) = len(memberships), image.shape
    if cell == (1, 1, 1) or not contrasts:
        contrasts = Contrasts(np.zeros((1, 1, 1), "f"), np.zeros((classes, classes), "f"))
    out, pixels = np.empty(image.shape, np.uint8), np.ascontiguousarray(image.data)
    z, y, x = _positions(image.shape, cell, memberships.shape[1:])
    firsts = np.searchsorted(x, np.arange(memberships.shape[3] + 1))
    spread(
        lambda a, b: _label(memberships, z, y, x, firsts, pixels, contrasts, out, a, b),
        depth * height,
        max(_PIXELS_PER_TASK // width, 1),
    )
    return out


def interpolated(planes: Floats, cell: Triple, shape: Triple) -> Floats:
    """Planes (k, z, y, x) on cells, as planes on pixels."""
    out = np.empty((len(planes), *shape), np.float32)
    z, y, x = _positions(shape, cell, planes.shape[1:])
    rows = max(_PIXELS_PER_TASK // shape[2], 1)
    spread(lambda a, b: _interpolate(planes, z, y, x, out, a, b), shape[0] * shape[1], rows)
    return out


def _positions(shape: Triple, cell: Triple, cells: tuple[int, ...]) -> list[Floats]:
    """Where the pixels lie along each axis, in cells from the first cell's centre."""
    return [
        ((np.arange(pixels) + 0.5) / size - 0.5).clip(0, count - 1).astype(np.float32)
        for pixels, size, count in zip(shape, cell, cells, strict=True)
    ]


@kernel
def _row_of(planes: Floats, z: np.float32, y: np.float32, out: Floats) -> None:
    """The row of cells at a position between rows and slices, with its last cell twice."""
    classes, depth, height, width = planes.shape
    front, top = int(z), int(y)
    back, bottom = min(front + 1, depth - 1), min(top + 1, height - 1)
    deep, down = z - np.float32(front), y - np.float32(top)
    for k in range(classes):
        a, b = planes[k, front, top], planes[k, front, bottom]
        c, d, line = planes[k, back, top], planes[k, back, bottom], out[k]
        for x in range(width):
            near, far = a[x] + down * (b[x] - a[x]), c[x] + down * (d[x] - c[x])
            line[x] = near + deep * (far - near)
        line[width] = line[width - 1]


@kernel
def _interpolate(
    planes: Floats, at_z: Floats, at_y: Floats, at_x: Floats, out: Floats, start: int, stop: int
) -> None:
    lines = np.empty((len(planes), planes.shape[3] + 1), np.float32)
    for row in range(start, stop):
        z, y = row // len(at_y), row % len(at_y)
        _row_of(planes, at_z[z], at_y[y], lines)
        for k in range(len(planes)):
            line, values = lines[k], out[k, z, y]
            for x in range(len(at_x)):
                left = np.uint32(at_x[x])
                a, b = line[left], line[left + np.uint32(1)]
                values[x] = a + (at_x[x] - np.float32(left)) * (b - a)


@kernel
def _label(
    memberships: Floats,
    at_z: Floats,
    at_y: Floats,
    at_x: Floats,
    firsts: np.ndarray,
    image: Floats,
    contrasts: Contrasts,
    out: Bytes,
    start: int,
    stop: int,
) -> None:
    """`firsts` are the first pixels past each cell's centre."""
    classes, width = len(memberships), memberships.shape[3]
    lines = np.empty((classes, width + 1), np.float32)
    owners, sure = np.empty(width + 1, np.int32), np.float32((1 + _SAY) / 2)
    slopes, says = contrasts
    for row in range(start, stop):
        z, y = row // len(at_y), row % len(at_y)
        _row_of(memberships, at_z[z], at_y[y], lines)
        owners[:] = -1
        for k in range(classes):
            for i in range(width + 1):
                owners[i] = k if lines[k, i] > sure else owners[i]
        labels = out[z, y]
        for i in range(width):
            if owners[i] == owners[i + 1] >= 0:
                for x in range(np.uint32(firsts[i]), np.uint32(firsts[i + 1])):
                    labels[x] = owners[i]
                continue
            for x in range(firsts[i], firsts[i + 1]):
                along = at_x[x] - np.float32(i)
                best, second, most, next_most = 0, 0, np.float32(-1), np.float32(-1)
                for k in range(classes):
                    share = lines[k, i] + along * (lines[k, i + 1] - lines[k, i])
                    if share > most:
                        best, second, most, next_most = k, best, share, most
                    elif share > next_most:
                        second, next_most = k, share
                lead, say = most - next_most, says[best, second]
                if lead < say:
                    vote = slopes[best, second, len(image)]
                    for c in range(len(image)):
                        vote += slopes[best, second, c] * _tone(image, c, z, y, x)
                    best = second if lead + say * vote < 0 else best
                labels[x] = best


@kernel
def _tone(image: Floats, c: int, z: int, y: int, x: int) -> np.float32:
    """A binomial mean of 3x3 pixels."""
    left, right = max(x - 1, 0), min(x + 1, image.shape[3] - 1)
    total = np.float32(0)
    for dy in range(-1, 2):
        row = min(max(y + dy, 0), image.shape[2] - 1)
        across = image[c, z, row, left] + 2 * image[c, z, row, x] + image[c, z, row, right]
        total += np.float32((2 - abs(dy)) * across / 16)
    return total
