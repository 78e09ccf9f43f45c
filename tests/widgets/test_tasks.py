import threading
import warnings

import pytest
from qtpy.QtWidgets import QPushButton

from napari_texseg.viewer.reports import Progress
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.tasks import Task


@pytest.fixture
def task(qtbot):
    qtbot.addWidget(task := Task())
    return task


def endless(started, ended):
    try:
        while True:
            started.set()
            ended.wait(0.005)
            yield "late"
    finally:
        ended.set()


def test_work_runs_elsewhere_and_answers_here(task, settle):
    def work():
        yield Progress("Half", 1, 2)
        yield "part"
        return threading.current_thread()

    got = []
    task.start(work(), lambda thread: got.append((thread, threading.current_thread())), got.append)
    settle(task)
    assert got[0] == "part"
    assert got[1][0] is not threading.main_thread()
    assert got[1][1] is threading.main_thread()


def test_a_new_request_waits_for_the_last_and_drops_its_answers(task, settle, qtbot):
    started, ended, got = threading.Event(), threading.Event(), []

    def second():
        yield
        return ended.is_set()

    task.start(endless(started, ended), got.append, got.append)
    qtbot.waitUntil(started.is_set)
    got.clear()
    task.start(second(), got.append)
    settle(task)
    assert got == [True]


@pytest.mark.parametrize(
    ("error", "shown"),
    [(ValueError("Paint <b>more."), "Paint <b>more."), (RuntimeError("odd"), "unexpectedly")],
)
def test_errors_become_sentences(task, settle, error, shown):
    def work():
        yield
        raise error

    task.start(work())
    assert shown in settle(task)


def test_warnings_follow_the_result(task, settle):
    def work():
        yield
        warnings.warn("Only 2 classes.", stacklevel=1)

    task.start(work(), lambda _: task.say("Done."))
    assert settle(task) == "Done. Only 2 classes."


def test_closing_a_dock_stops_its_work(viewer, open_dock, qtbot):
    dock, started, ended = open_dock(Dock), threading.Event(), threading.Event()
    dock.task.start(endless(started, ended))
    qtbot.waitUntil(started.is_set)
    viewer.window.remove_dock_widget(dock)
    qtbot.waitUntil(ended.is_set)


def test_slow_work_shows_its_progress_and_can_be_cancelled(task, qtbot, settle):
    started, ended = threading.Event(), threading.Event()
    cancel = task.findChild(QPushButton)
    task.start(endless(started, ended), text="Counting…")
    assert cancel.isHidden()
    qtbot.waitUntil(lambda: task.message == "Counting…", timeout=60_000)
    assert not cancel.isHidden()
    cancel.click()
    assert cancel.isHidden()
    assert settle(task) == "Cancelled."


def test_a_result_that_cannot_be_shown_ends_the_work(task, settle):
    def refuse(_):
        raise ValueError("Choose another.")

    task.start(endless(threading.Event(), threading.Event()), yielded=refuse)
    assert settle(task) == "Choose another."
