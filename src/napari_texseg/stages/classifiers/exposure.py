"""How an image's exposure differs from the training images', apart from its mix of classes.

Exposure moves all classes' features alike: it adds to the logarithm of every energy, and it
scales and shifts the tones. Focus, noise and stain do much the same, to one scale or one colour.
So a correction is one number for each band: a scale's energies, or a channel's tones.

A shift in the whole image's mean may be exposure, or more of one class. So a new image gets the
one of three explanations that the classes fit best: the same exposure; another gain and offset,
with any mix of classes; or the usual mix, with a change in every band.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
import pydantic

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.cells import overall_means
from napari_texseg.stages.classifiers.batches import View
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.features.texture import DIRECTION, RELIEF, TONE, Plane
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.probabilities import softmin
from napari_texseg.stages.sampling import scattered_cells
from napari_texseg.stages.settings import Numbers, Settings

_SAME = 0.04  # an image whose bands are all this close to a training image's is exposed as that is
_SAMPLED = 1024
_ROUNDS = 5
_TEMPERATURE = 4.0
_HANDICAPS = (0.0, 0.05, -0.15)  # of the three explanations, in log-likelihood per cell


class Bands:
    """The planes that exposure moves together. Those of other families are left alone."""

    def __init__(self, names: tuple[str, ...]) -> None:
        planes = [Plane.named(name) for name in names]
        keys = [_band(plane) for plane in planes]
        bands = list(dict.fromkeys(filter(None, keys)))
        self._members = np.array([[key == band for band in bands] for key in keys], float)
        self._scaled = np.array([bool(p and p.measure in (TONE, RELIEF)) for p in planes])
        self._tones = np.array([kind == TONE for kind, _ in bands], bool)
        # The finest scale is mostly noise, which says little of the gain.
        self._gauges = np.array([kind == "energy" and level > 0 for kind, level in bands], bool)

    def __len__(self) -> int:
        return len(self._tones)

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values @ (self._members / self._members.sum(axis=0)))

    def matching(
        self, found: np.ndarray, wanted: np.ndarray, *, one_gain: bool = False
    ) -> np.ndarray:
        """The correction that takes the bands from the means found to those wanted."""
        gain = self._gain(wanted - found)
        energies = np.log(gain) if one_gain else wanted - found
        return np.where(self._tones, wanted - gain * found, energies)

    def corrected(self, means: np.ndarray, correction: np.ndarray) -> np.ndarray:
        return np.asarray(means * np.where(self._tones, self._gain(correction), 1) + correction)

    def agreed(self, found: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A correction that moves each band's mean only as far as both of these do."""
        ends = [found, self.corrected(found, first), self.corrected(found, second)]
        return self.matching(found, np.median(ends, axis=0))

    def view(self, correction: np.ndarray, planes: np.ndarray) -> View:
        gains = np.where(self._scaled, self._gain(correction), 1)
        return View.of(planes, gains[planes], self._members[planes] @ correction)

    def _gain(self, correction: np.ndarray) -> float:
        return float(np.exp(correction[self._gauges].sum() / max(self._gauges.sum(), 1)))


def _band(plane: Plane | None) -> tuple[str, int] | None:
    if plane is None or plane.measure in (RELIEF, DIRECTION):
        return None
    if plane.measure == TONE:
        return TONE, plane.channel
    return "colour" if plane.channel else "energy", plane.level


class Exposures(Settings, frozen=True):
    """The training images' bands, and the corrections that brought them to one exposure."""

    means: Numbers  # (images, bands)
    corrections: Numbers

    @pydantic.model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.means.ndim != 2 or self.means.shape != self.corrections.shape:
            raise ValueError("the exposures have shapes that do not agree")
        return self

    @classmethod
    def of(
        cls, samples: Samples, bands: Bands, earlier: "tuple[Exposures, Moments] | None"
    ) -> Self:
        """Correct each image toward the others, or toward what was learned `earlier`."""
        assert samples.overall is not None
        means = bands.means(samples.overall)
        if len(means) == 1 and not earlier:
            return cls(means=means, corrections=0 * means)
        shape = len(means), len(samples.ids)
        pairs = np.ravel_multi_index((samples.examples, samples.classes), shape)
        counts = np.bincount(pairs, minlength=np.prod(shape)).reshape(shape)
        sums = [np.bincount(pairs, band, counts.size) for band in bands.means(samples.values).T]
        own = np.stack(sums, axis=1).reshape(*shape, -1) / np.maximum(counts, 1)[..., None]
        if earlier:
            exposures, moments = earlier
            shared = np.isin(samples.ids, moments.ids)
            rows = np.searchsorted(moments.ids, samples.ids) * shared
            usual, classes = exposures.usual(bands), bands.means(moments.means[rows])
        else:
            showing = np.count_nonzero(counts, axis=0)
            shared = showing > 1
            usual, classes = means.mean(axis=0), own.sum(axis=0) / np.maximum(showing, 1)[:, None]
        corrections = np.zeros_like(means)
        for image, both in enumerate((counts > 0) & shared):
            if both.sum() > 1:  # one class that looks different may just have another look
                # Corrections are painted on odd places, so the whole image must agree.
                painted = bands.matching(own[image, both].mean(axis=0), classes[both].mean(axis=0))
                overall = bands.matching(means[image], usual)
                corrections[image] = bands.agreed(means[image], painted, overall)
        if earlier:
            means = np.r_[exposures.means, means]
            corrections = np.r_[exposures.corrections, corrections]
        return cls(means=means, corrections=corrections)

    def usual(self, bands: Bands) -> np.ndarray:
        return np.asarray(np.mean(list(map(bands.corrected, self.means, self.corrections)), axis=0))

    def correction(
        self,
        features: Block,
        bands: Bands,
        classes: np.ndarray,
        surprise: Callable[[Floats, np.ndarray], Floats],
    ) -> np.ndarray:
        """For a new image, given the classes' means and their `surprise` at corrected cells."""
        found = bands.means(overall_means(features))
        distances = np.abs(self.means - found).max(axis=1)
        if distances.min() < _SAME or not features.valid.any():
            return np.asarray(self.corrections[distances.argmin()])
        cells = np.ascontiguousarray(features.data[:, *scattered_cells(features.valid, _SAMPLED)])
        fitted = unchanged = np.zeros(len(bands))
        for _ in range(_ROUNDS):
            shares = softmin(surprise(cells, fitted) / _TEMPERATURE).mean(axis=1)
            fitted = bands.matching(found, shares @ bands.means(classes), one_gain=True)
        candidates = unchanged, fitted, bands.matching(found, self.usual(bands))
        misfits = [surprise(cells, each).min(axis=0).mean() for each in candidates]
        return candidates[np.add(misfits, _HANDICAPS).argmin()]
