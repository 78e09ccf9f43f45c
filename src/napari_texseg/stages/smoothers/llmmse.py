"""Local linear minimum mean square error filters (Hsiao 1987, equations 3.2 to 3.10)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.examples import Example
from napari_texseg.stages.filters import Of, box_mean, correlate, radius
from napari_texseg.stages.sampling import scattered_cells, several
from napari_texseg.stages.smoothers.base import Smoother
from napari_texseg.stages.smoothers.quadrant import at_least_corner
from napari_texseg.stages.threads import each, kernel

_TINY = np.finfo(np.float32).tiny


class LLMMSE(Smoother, frozen=True):
    """The local mean where the variance is that of noise, and the value itself where it is more."""

    window: int = Field(7, ge=1, le=255, description="Width of the mean's window, in pixels.")
    noise_variance: tuple[NonNegativeFloat, ...] | None = Field(
        None,
        min_length=1,
        description="One value, or one for each plane. By default it is each plane's median "
        "local variance in the training images.",
    )

    @field_validator("noise_variance", mode="before")
    @classmethod
    def _allow_one_number(cls, value: object) -> object:
        return (value,) if isinstance(value, int | float) else value

    @abstractmethod
    def _variance(self, residuals: Floats, spacing: Spacing) -> Floats:
        """The local variance, from each value less its local mean."""

    def adapted(self, examples: Sequence[Example]) -> Self:
        if self.noise_variance:
            return self
        variances = np.hstack([self._sampled(example.image) for example in several(examples)])
        noise = np.median(variances, axis=1).tolist() if variances.size else 0.0
        return self.but(noise_variance=noise)

    def smooth(self, features: Block) -> Block:
        count, noise = len(features.data), self.noise_variance or ()
        if len(noise) not in (1, count):
            raise ValueError(
                f"Give one noise variance, or one for each of the {count} planes, not {len(noise)}."
            )
        out = np.empty(features.data.shape, np.float32)

        def work(index: int) -> None:
            single = self.but(noise_variance=noise[index % len(noise)])
            single.smooth_plane(features.data[index], features.cell_spacing, out[index])

        each(work, range(count))
        return features.holding(out)

    def smooth_plane(self, values: Floats, spacing: Spacing, out: Floats) -> None:
        (noise,) = self.noise_variance or ()
        residuals = values - box_mean(values, spacing.window(self.window), out=out)
        variance = self._variance(residuals, spacing)
        _restore(out.ravel(), residuals.ravel(), variance.ravel(), np.float32(noise))

    def _sampled(self, features: Block) -> Floats:
        """Each plane's local variance at some valid cells."""
        spacing, cells = features.cell_spacing, scattered_cells(features.valid)

        def sample(values: Floats) -> Floats:
            residuals = values - box_mean(values, spacing.window(self.window))
            return self._variance(residuals, spacing)[cells]

        return np.array(each(sample, features.data))


@kernel
def _restore(means: Floats, residuals: Floats, variances: Floats, noise: np.float32) -> None:
    # Where the variance is less than the noise's, equation 3.2 would turn the detail upside down.
    for x in range(len(means)):
        means[x] += residuals[x] * (np.float32(1) - noise / max(variances[x], noise, _TINY))


class Kuan(LLMMSE, frozen=True):
    """Kuan et al.'s adaptive filter: it smooths flat areas, and leaves edges as they are."""

    kind: Literal["kuan"] = "kuan"
    sigma: float | None = Field(
        2.0,
        ge=0.1,
        le=255,
        description="Width of the Gaussian that weights the variance's window, in pixels. "
        "Without it, the weights are equal.",
    )

    def _variance(self, residuals: Floats, spacing: Spacing) -> Floats:
        window = spacing.window(self.window)
        if self.sigma is None:
            return box_mean(residuals, window, of=Of.SQUARES)
        bells = [
            np.exp(
                -0.5 * ((np.arange(size) - size // 2) * (step if size > 1 else 0) / self.sigma) ** 2
            )
            for size, step in zip(window, spacing, strict=True)
        ]
        return correlate(np.square(residuals), [bell / bell.sum() for bell in bells])

    def halo(self, spacing: Spacing) -> Triple:
        return triple(np.multiply(radius(spacing.window(self.window)), 2))


class JiangSawchuk(LLMMSE, frozen=True):
    """Jiang and Sawchuk's adaptive filter: the steadiest quadrant gives the local variance."""

    kind: Literal["jiang-sawchuk"] = "jiang-sawchuk"
    quadrant: int = Field(4, ge=1, le=255, description="Width of each quadrant, in pixels.")

    def _variance(self, residuals: Floats, spacing: Spacing) -> Floats:
        quadrant = spacing.window(self.quadrant)
        variances = box_mean(residuals, quadrant, of=Of.SQUARES, full=True)
        least = np.empty(residuals.shape, np.float32)
        at_least_corner(variances, variances, least)
        return least

    def halo(self, spacing: Spacing) -> Triple:
        return triple(
            np.add(radius(spacing.window(self.window)), spacing.window(self.quadrant)) - 1
        )
