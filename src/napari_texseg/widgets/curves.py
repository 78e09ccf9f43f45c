"""Refine's plots."""

import numpy as np
from napari.components import ViewerModel
from qtpy.QtWidgets import QGridLayout, QWidget

from napari_texseg.viewer.refinement import Frame
from napari_texseg.widgets.plots import Plot

_MEASURES = {
    "error": ("Wrong", "{:.2f}%", "The share of the truth's pixels that have another class."),
    "changed": (
        "Changed pixels",
        "{:,.0f}",
        "Pixels whose class differs from the last iteration's.",
    ),
    "energy": ("Energy", "{:,.0f}", "What the solver is lowering."),
    "change": (
        "Change",
        "{:.3g}",
        "How far a pixel's probabilities are from the last iteration's. It should fall.",
    ),
    "drift": (
        "Drift",
        "{:.3g}",
        "How far a pixel's probabilities are from the first ones. It should stay small.",
    ),
    "entropy": (
        "Entropy",
        "{:.3g}",
        "Of each pixel's probabilities. It should end below its start.",
    ),
}
_DIFFERENCES = ("changed", "change")  # which the first iteration lacks
_TERMS = {"data": "Data and neighbours", "scaled": "The same, scaled"}


class Curves(QWidget):
    """A plot for each measure that the solver has, titled with the value at the iteration shown."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        terms = (
            "ICM's data term (orange) and neighbour term (blue) at the start, over all pixels and "
            "classes. The height is the count's logarithm."
        )
        self.plots = {name: Plot(viewer, "", tip) for name, (*_, tip) in _MEASURES.items()}
        self.plots |= {name: Plot(viewer, title, terms) for name, title in _TERMS.items()}
        layout = self._layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for column in (0, 1):
            layout.setColumnStretch(column, 1)
        for plot in self.plots.values():
            plot.setParent(self)
            plot.hide()
        self._histograms: object = None
        self._shown: list[str] = []

    def present(self, frame: Frame) -> None:
        for name, (title, style, _) in _MEASURES.items():
            plot, first = self.plots[name], int(name in _DIFFERENCES)
            values = np.array([getattr(record, name) for record in frame.records], float)
            values *= 100 if name == "error" else 1
            known = np.flatnonzero(np.isfinite(values))  # a solver may lack an energy at some steps
            plot.setVisible(bool(len(known)))
            plot.clear()
            if len(known):
                now = values[frame.iteration]
                plot.entitle(f"{title}: {style.format(now)}" if np.isfinite(now) else title)
                plot.line(known[first:], values[known[first:]])
                plot.mark(frame.iteration)
                plot.setXRange(0, max(len(values) - 1, 4))
        if frame.histograms is not self._histograms:
            self._histograms = frame.histograms
            for name in _TERMS:
                plot = self.plots[name]
                plot.setVisible(bool(frame.histograms))
                plot.clear()
                if frame.histograms:
                    plot.histogram(*frame.histograms[name], 1)
                    plot.histogram(*frame.histograms["neighbour"], 2)
        shown = [name for name, plot in self.plots.items() if not plot.isHidden()]
        if shown != self._shown:
            self._arrange(shown)

    def _arrange(self, shown: list[str]) -> None:
        """Two to a row, with the histograms side by side."""
        for plot in self.plots.values():
            self._layout.removeWidget(plot)
        self._shown = shown
        for number, name in enumerate(shown):
            place = (len(_MEASURES), name == "scaled") if name in _TERMS else divmod(number, 2)
            self._layout.addWidget(self.plots[name], *place)
