"""Small plots in napari's colours."""

import html
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from napari.components import ViewerModel
from napari.utils.theme import get_theme
from qtpy.QtGui import QColor, QFont, QWheelEvent
from qtpy.QtWidgets import QSizePolicy

from napari_texseg.io.colours import class_colour

Values = Sequence[float] | np.ndarray


class Plot(pg.PlotWidget):
    """It always fits its data, so that the mouse wheel is left to scroll the dock."""

    def __init__(self, viewer: ViewerModel, title: str, tooltip: str, height: int = 110) -> None:
        theme = get_theme(viewer.theme)
        super().__init__(background=theme.background.as_hex(), enableMenu=False)
        self._ink = theme.text.as_hex()
        self.setToolTip(tooltip)
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.entitle(title)
        small = QFont(self.font().family(), 7)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(self._ink)
            axis.setTextPen(self._ink)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=small, tickLength=3, maxTickLevel=0)

    def entitle(self, text: str) -> None:
        self.setTitle(html.escape(text), color=self._ink, size="9pt")

    def name_axes(self, x: str, y: str = "") -> None:
        for side, text in (("bottom", x), ("left", y)):
            self.setLabel(side, html.escape(text) or None, color=self._ink)

    def line(self, x: Values, y: Values) -> None:
        colour = class_colour(1)
        dots = {"symbol": "o", "symbolSize": 4, "symbolPen": None, "symbolBrush": colour}
        self.plot(x, y, pen=pg.mkPen(colour, width=2), **dots if len(x) < 32 else {})

    def points(self, x: Values, y: Values, colour: str) -> None:
        self.addItem(pg.ScatterPlotItem(x, y, pen=None, brush=_faded(colour), size=4))

    def histogram(self, counts: Values, edges: Values, number: int) -> None:
        colour = class_colour(number)
        filled = {"stepMode": "center", "fillLevel": 0, "brush": _faded(colour)}
        self.plot(edges, np.log10(np.add(counts, 1)), pen=colour, **filled)

    def mark(self, x: float) -> None:
        self.addItem(pg.InfiniteLine(x, pen=_faded(self._ink)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def _faded(colour: str) -> QColor:
    faded = pg.mkColor(colour)
    faded.setAlpha(140)
    return faded
