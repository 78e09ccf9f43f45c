"""How an image's exposure differs from the training images', apart from its mix of classes.

Exposure moves all classes' features alike: it adds to the logarithm of every energy, and it
scales and shifts the tones. Focus, noise and stain do much the same, to one scale or one colour.
So a correction is one number for each band: a channel's tones, or one kind of its energies at one
scale.

A shift in the whole image's mean may be exposure, or more of one class. So a new image gets the
one of three explanations that the classes fit best: the same exposure; another gain and offset,
with any mix of classes; or the usual mix, with a change in every band. Noise and blur
also narrow the gaps between classes, so the last partly restores each band's spread as well.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
import pydantic

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.classifiers.batches import View
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.features.texture import DIRECTION, RELIEF, TONE, Plane
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.probabilities import softmin
from napari_texseg.stages.sampling import overall, scattered_values
from napari_texseg.stages.settings import Numbers, Settings

_SAME = 0.04  # an image whose bands are all this close to a training image's is exposed as that is
_SAMPLED = 1024
_ROUNDS = 5
_FLAT = 1e-5  # a variance
_TEMPERATURE = 4.0
_STRETCH = 0.65  # the power of the ratio of spreads that is made up
_MOST_RATIO = 2.0
_HANDICAPS = (0.0, 0.05, -0.15)  # of the three explanations, in log-likelihood per cell


class Bands:
    """The planes that exposure moves together. Those of other families are left alone."""

    def __init__(self, names: tuple[str, ...]) -> None:
        planes = [Plane.named(name) for name in names]
        keys = [_band(plane) for plane in planes]
        bands = list(dict.fromkeys(filter(None, keys)))
        self._members = np.array([[key == band for band in bands] for key in keys], float)
        self._scaled = np.array([bool(p and p.measure in (TONE, RELIEF)) for p in planes])
        self._tones = np.array([band.measure == TONE for band in bands], bool)
        # The finest scale is mostly noise, which says little of the gain.
        self._gauges = np.array([band.level > 0 and not band.channel for band in bands], bool)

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

    def view(self, correction: np.ndarray) -> View:
        gains = np.where(self._scaled, self._gain(correction), 1)
        return View.of(np.arange(len(gains)), gains, self._members @ correction)

    def stretched(self, view: View, found: np.ndarray, wanted: np.ndarray) -> View:
        """The view with its spreads taken from the `_powers` found toward those wanted."""
        own, theirs = (np.log(np.abs(two - one**2) + _FLAT) / 2 for one, two in (found, wanted))
        ratios = np.exp(self._members @ self.means(theirs - own))
        gains = ratios.clip(1 / _MOST_RATIO, _MOST_RATIO) ** _STRETCH
        return view.then(gains, (1 - gains) * found[0])

    def _gain(self, correction: np.ndarray) -> float:
        return float(np.exp(correction[self._gauges].sum() / max(self._gauges.sum(), 1)))


def _band(plane: Plane | None) -> Plane | None:
    """A plane without its view and its direction, which are the content's and not the camera's."""
    if plane is None or plane.measure in (RELIEF, DIRECTION):
        return None
    return plane._replace(view="", measure=plane.measure.partition(" along ")[0])


def _powers(whole: np.ndarray, view: View) -> np.ndarray:
    """Each plane's mean and mean square, which pool over images, from its `overall` figures."""
    means = whole[0] * view.gains + view.shifts
    return np.stack([means, means**2 + (whole[1] * view.gains) ** 2])


class Exposures(Settings, frozen=True):
    """The training images' bands, and the corrections that brought them to one exposure."""

    means: Numbers  # (images, bands)
    corrections: Numbers
    powers: Numbers  # (2, features): the mean and the mean square over all the corrected images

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
        means = bands.means(samples.overall[:, 0])
        if len(means) == 1 and not earlier:
            powers = _powers(samples.overall[0], bands.view(0 * means[0]))
            return cls(means=means, corrections=0 * means, powers=powers)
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
        total = sum(map(_powers, samples.overall, map(bands.view, corrections)))
        if earlier:
            total += exposures.powers * len(exposures.means)
            means = np.r_[exposures.means, means]
            corrections = np.r_[exposures.corrections, corrections]
        return cls(means=means, corrections=corrections, powers=total / len(means))

    def usual(self, bands: Bands) -> np.ndarray:
        return np.asarray(np.mean(list(map(bands.corrected, self.means, self.corrections)), axis=0))

    def correction(
        self,
        features: Block,
        bands: Bands,
        classes: np.ndarray,
        surprise: Callable[[Floats, View], Floats],
    ) -> View:
        """For an image, given the classes' means and their `surprise` at a view of some cells."""
        whole = overall(features)
        found = bands.means(whole[0])
        distances = np.abs(self.means - found).max(axis=1)
        if distances.min() < _SAME or not features.valid.any():
            return bands.view(self.corrections[distances.argmin()])
        cells = scattered_values(features, _SAMPLED)
        fitted = unchanged = bands.view(np.zeros(len(bands)))
        for _ in range(_ROUNDS):
            shares = softmin(surprise(cells, fitted) / _TEMPERATURE).mean(axis=1)
            fitted = bands.view(bands.matching(found, shares @ bands.means(classes), one_gain=True))
        usual = bands.view(bands.matching(found, self.usual(bands)))
        misfits = [surprise(cells, each).min(axis=0).mean() for each in (unchanged, fitted, usual)]
        views = unchanged, fitted, bands.stretched(usual, _powers(whole, usual), self.powers)
        return views[np.add(misfits, _HANDICAPS).argmin()]
