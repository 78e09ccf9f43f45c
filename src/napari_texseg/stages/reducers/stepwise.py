"""Stepwise selection of features by Wilks' lambda (Hsiao 1987, section 3.1)."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from napari_texseg.stages.examples import Samples
from napari_texseg.stages.reducers.base import Reducer
from napari_texseg.stages.reducers.canonical import moments_of_classes

_RIDGE = 1e-7  # of each feature's scatter: a twin of a chosen feature then adds nothing


class Stepwise(Reducer, frozen=True):
    """Takes the feature that adds most to telling the classes apart, and drops any it outdoes."""

    kind: Literal["stepwise"] = "stepwise"
    most: int = Field(8, ge=1, le=256, description="The most features to keep.")
    enter: float = Field(
        4.0, gt=0, le=1e9, description="The partial F ratio that a feature needs to be taken."
    )
    remove: float = Field(
        3.9, ge=0, le=1e9, description="The partial F ratio below which a feature is dropped."
    )

    @model_validator(mode="after")
    def _check_ratios(self) -> Self:
        if self.remove >= self.enter:
            raise ValueError("`remove` must be less than `enter`, or the selection may never end.")
        return self

    def learn(self, samples: Samples) -> np.ndarray:
        return np.eye(samples.values.shape[1])[self.select(samples)]

    def select(self, samples: Samples) -> list[int]:
        """The chosen features' indices, in the order that they were taken. There is always one."""
        moments = moments_of_classes(samples)
        size, classes = moments.counts.sum(), len(samples.ids)
        spread = np.sqrt(moments.variances * size)
        units = np.outer(spread, spread)
        within = moments.scatters.sum(axis=0) / units + _RIDGE * np.eye(len(spread))
        total = within + size * moments.between / units
        chosen: list[int] = []

        def f_ratios(given: list[int]) -> np.ndarray:
            gain = _unexplained(total, given) / _unexplained(within, given) - 1
            return np.asarray(gain * max(size - classes - len(given), 1) / (classes - 1))

        for _ in range(4 * self.most):
            ratios = f_ratios(chosen)
            best = int(ratios.argmax())
            if len(chosen) == self.most or (chosen and ratios[best] < self.enter):
                break
            chosen.append(best)
            while len(chosen) > 1:
                square = np.ix_(chosen, chosen)
                gain = np.diag(np.linalg.inv(within[square])) / np.diag(
                    np.linalg.inv(total[square])
                )
                freedom = max(size - classes - len(chosen) + 1, 1)
                if (gain.min() - 1) * freedom / (classes - 1) >= self.remove:
                    break
                del chosen[gain.argmin()]
        return chosen


def _unexplained(scatter: np.ndarray, given: list[int]) -> np.ndarray:
    """Each feature's scatter about its regression on the given ones; 1 for those themselves."""
    weights = np.linalg.solve(scatter[np.ix_(given, given)], scatter[given])
    left = np.diag(scatter) - (weights * scatter[given]).sum(axis=0)
    left[given] = 1
    return np.asarray(left)
