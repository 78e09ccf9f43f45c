"""Tables go to the screen as Markdown, and figures to a folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment

from benchmarks.cases import Case, confusion


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def listed(values: np.ndarray, digits: int = 0) -> str:
    """A vector, or a matrix row by row."""
    return "; ".join(", ".join(f"{v:.{digits}f}" for v in row) for row in np.atleast_2d(values))


def paired(clusters: np.ndarray, case: Case) -> np.ndarray:
    """The clusters under the ids of the classes that they match best."""
    overlaps = confusion(clusters, case, painted=True)[1:, 1:]
    return np.append(0, 1 + linear_sum_assignment(overlaps.T, maximize=True)[1])[clusters]


@dataclass(frozen=True)
class Album:
    folder: Path

    @contextmanager
    def figure(self, name: str, panels: int = 1, columns: int = 4) -> Iterator[list[Axes]]:
        columns = min(panels, columns)
        rows = -(-panels // columns)
        figure = Figure((4 * columns, 4 * rows), layout="constrained")
        yield [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]
        figure.savefig(self.folder / f"{name.replace(' ', '-')}.png")

    def pictures(self, name: str, panels: Mapping[str, np.ndarray], columns: int = 4) -> None:
        with self.figure(name, len(panels), columns) as axes:
            for panel, (title, picture) in zip(axes, panels.items(), strict=True):
                panel.imshow(picture, "gray", interpolation="nearest")
                panel.set(title=title, xticks=[], yticks=[])

    def results(self, name: str, case: Case, results: Mapping[str, np.ndarray]) -> None:
        """The image and each result, above the truth and each result's wrong pixels."""
        misses = {title: labels != case.truth for title, labels in results.items()}
        below = {f"{title}: {miss.mean():.2%} wrong": miss for title, miss in misses.items()}
        panels = {case.name: case.image, **results, "truth": case.truth, **below}
        self.pictures(name, panels, len(results) + 1)
