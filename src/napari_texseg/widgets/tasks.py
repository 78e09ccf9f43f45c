"""Work off the GUI thread, with a line that shows its progress and its errors."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget
from superqt.utils import GeneratorWorker

from napari_texseg.io.errors import sentence
from napari_texseg.viewer.reports import Progress

_PATIENCE = 300  # milliseconds before progress is shown, so that quick work does not flicker

Work = Generator[Any, None, Any]
Receiver = Callable[[Any], object]


@dataclass
class _Request:
    generation: int
    work: Work
    done: Receiver | None
    yielded: Receiver | None
    text: str

    def run(self) -> Work:
        # superqt never reports the end of a worker that raises RuntimeError, so errors are values.
        try:
            return (yield from self.work), None
        except Exception as error:
            return None, error


class Task(QWidget):
    """Runs one generator at a time. A new one cancels the last, whose late answers are dropped.

    The generator runs in another thread, so it must not touch the viewer or its layers. It can be
    cancelled wherever it yields, and two never overlap, so they may share state.
    """

    busy_changed = Signal(bool)
    cancelled = Signal()  # by the user

    def __init__(self) -> None:
        super().__init__()
        self._generation = 0
        self._waiting: _Request | None = None
        self._running: _Request | None = None
        self._workers: list[GeneratorWorker] = []  # none or one
        self._notes: list[str] = []
        self._label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, visible=False)
        # A long path must not widen the dock.
        self._label.setMinimumWidth(1)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = QProgressBar(textVisible=False, visible=False, maximumHeight=12)
        self._cancel = QPushButton("Cancel", toolTip="Stop the work in progress.", visible=False)
        self._cancel.clicked.connect(self._on_cancel)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._bar, 0, 0)
        layout.addWidget(self._cancel, 0, 1)
        layout.addWidget(self._label, 1, 0, 1, 2)
        self._progress = Progress("")
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE)
        self._patience.timeout.connect(lambda: self._show(self._progress))
        workers = self._workers
        self.destroyed.connect(lambda: [worker.quit() for worker in workers])

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def message(self) -> str:
        return str(self._label.text())

    def start(
        self,
        work: Work,
        done: Receiver | None = None,
        yielded: Receiver | None = None,
        text: str = "Working…",
    ) -> None:
        """Run `work`. On the GUI thread, `done` gets what it returns and `yielded` what it yields.

        A `Progress` that it yields is shown. So are its warnings, and errors of all three.
        While its text is empty, the work goes on unseen.
        """
        self.cancel()
        self._waiting = _Request(self._generation, work, done, yielded, text)
        if not self.busy:
            self._start_waiting()

    def cancel(self) -> None:
        """Drop the work in progress. Its thread stops at its next `yield`."""
        self._generation += 1
        self._waiting = None
        for worker in self._workers:
            worker.quit()

    def say(self, text: str, error: bool = False) -> None:
        self._label.setText(text if error else " ".join([text, *self._notes]).strip())
        self._label.setVisible(bool(self._label.text()))
        self._label.setStyleSheet("color: #e8684a" if error else "")

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Show any error as a sentence, in place of a traceback."""
        try:
            yield
        except Exception as error:
            self.say(sentence(error), error=True)

    def _start_waiting(self) -> None:
        was_busy = self.busy
        self._running, self._waiting = self._waiting, None
        self._workers.clear()
        self._notes = []
        if self._running and not was_busy:
            self._patience.start()
        self._show(Progress(self._running.text if self._running else ""))
        if self._running:
            worker = GeneratorWorker(self._running.run)
            worker.yielded.connect(self._on_yielded)
            worker.returned.connect(self._on_returned)
            worker.warned.connect(self._on_warned)
            worker.finished.connect(self._on_finished)
            self._workers.append(worker)
            worker.start()
        if self.busy != was_busy:
            self.busy_changed.emit(self.busy)

    def _current(self) -> _Request | None:
        request = self._running
        return request if request and request.generation == self._generation else None

    def _show(self, progress: Progress) -> None:
        self._progress = progress
        seen = bool(progress.text and self._current()) and not self._patience.isActive()
        if seen or (self._current() and not self._bar.isHidden()):
            self.say(progress.text)
        self._bar.setRange(0, progress.total)
        self._bar.setValue(progress.done)
        self._bar.setVisible(seen)
        self._cancel.setVisible(seen)

    def _on_yielded(self, value: object) -> None:
        if not (request := self._current()):
            return
        if isinstance(value, Progress):
            self._show(value)
        elif request.yielded and value is not None:
            try:
                request.yielded(value)
            except Exception as error:
                self.cancel()  # or the rest of the work would pass for a success
                self.say(sentence(error), error=True)

    def _on_returned(self, outcome: tuple[object, Exception | None]) -> None:
        if not (request := self._current()):
            return
        value, error = outcome
        self._show(Progress(""))
        self.say("")
        with self.reporting():
            if error:
                raise error
            if request.done:
                request.done(value)

    def _on_warned(self, details: tuple[Any, ...]) -> None:
        note, category, file = str(details[0]), details[1], Path(details[2])
        # Warnings are caught for all threads at once, so napari's own arrive here too.
        ours = issubclass(category, UserWarning) and not file.is_relative_to(napari.__path__[0])
        if self._current() and ours and note not in self._notes:
            self._notes.append(note)

    def _on_finished(self) -> None:
        if self._running:
            self._running.work.close()
        self._start_waiting()

    def _on_cancel(self) -> None:
        self.cancel()
        self._show(Progress(""))
        self.say("Cancelled.")
        self.cancelled.emit()
