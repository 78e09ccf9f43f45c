import gc

import pytest
from qtpy.QtCore import QThreadPool
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from napari_texseg.viewer.outputs import mark_of

COMPILING = 240_000  # milliseconds: a first run compiles its kernels


@pytest.fixture
def viewer(make_napari_viewer_proxy, qtbot):
    """A real viewer as plugins get it, which no worker may outlive."""
    gc.freeze()  # napari collects garbage for each layer that goes, which is slow on a large heap
    viewer = make_napari_viewer_proxy()
    yield viewer
    viewer.window.remove_dock_widget("all")
    qtbot.waitUntil(lambda: not QThreadPool.globalInstance().activeThreadCount(), timeout=COMPILING)
    qtbot.wait(1)


@pytest.fixture
def open_dock(viewer):
    """`open_dock(Refine)` adds that dock to `viewer`."""

    def opened(kind):
        dock = kind(viewer)
        viewer.window.add_dock_widget(dock, name=kind.__name__)
        return dock

    return opened


@pytest.fixture
def settle(qtbot):
    """`settle(dock.task)` waits for its work to end, and returns what its line then says."""

    def settled(task):
        qtbot.waitUntil(lambda: not task.busy, timeout=COMPILING)
        return task.message

    return settled


@pytest.fixture
def untipped():
    """`untipped(dock)` lists its controls that have no tooltip."""
    controls = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)
    composite = (*controls, QAbstractItemView, QTabBar)

    def lacking(dock):
        return [
            widget
            for widget in dock.findChildren(QWidget)
            if isinstance(widget, controls)
            and not (widget.toolTip() or isinstance(widget, QScrollBar))
            and not isinstance(widget.parent(), composite)
        ]

    return lacking


@pytest.fixture
def output(viewer):
    """`output("classes")` is the topmost result layer of that role, if there is one."""
    return lambda role: next(
        (layer for layer in list(viewer.layers)[::-1] if mark_of(layer).get("role") == role), None
    )
