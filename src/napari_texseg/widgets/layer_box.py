"""A drop-down list of layers."""

from collections.abc import Callable

from napari.layers import Layer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox
from superqt.utils import signals_blocked

from napari_texseg.viewer.outputs import is_output
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import narrow

Test = Callable[[Layer], bool]


def users_own(layer: Layer) -> bool:
    return not is_output(layer)


class LayerBox(QComboBox):
    """Holds its choice by identity, through renames and moves.

    Until the user chooses, it takes the topmost layer that passes `unasked`, and keeps it. If it
    `follows`, it moves on to any such layer that is added above.
    """

    changed = Signal()

    def __init__(
        self,
        dock: Dock,
        kinds: type[Layer] | tuple[type[Layer], ...],
        tooltip: str,
        unasked: Test = users_own,
        nothing: str = "none",
        follows: bool = False,
    ) -> None:
        super().__init__(toolTip=tooltip)
        narrow(self)
        self._layers, self._kinds, self._unasked = dock.viewer.layers, kinds, unasked
        self._declined, self._follows = False, follows
        self.addItem(nothing)
        events = self._layers.events
        for emitter in (events.inserted, events.removed, events.reordered, events.renamed):
            dock.listen(emitter, self._refresh)
        self._refresh()
        self.currentIndexChanged.connect(self._on_chosen)

    @property
    def layer(self) -> Layer | None:
        chosen = self.currentData()
        return next((layer for layer in self._layers if str(layer.unique_id) == chosen), None)

    @layer.setter
    def layer(self, layer: Layer | None) -> None:
        self.setCurrentIndex(0 if layer is None else self.findData(str(layer.unique_id)))

    def _on_chosen(self) -> None:
        self._declined, self._follows = self.currentIndex() == 0, False
        self.changed.emit()

    def _refresh(self) -> None:
        before, chosen = self.currentData(), self.layer
        layers = [layer for layer in self._layers if isinstance(layer, self._kinds)][::-1]
        if self._follows or (chosen is None and not self._declined):
            chosen = next(filter(self._unasked, layers), None)
        with signals_blocked(self):
            while self.count() > 1:
                self.removeItem(1)
            for layer in layers:
                self.addItem(layer.name, str(layer.unique_id))
            self.layer = chosen
        if self.currentData() != before:
            self.changed.emit()
