"""The Segment dock's state: the user's choices, the latest result, and the work between them."""

import functools
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from napari.components import ViewerModel
from psygnal import Signal

from napari_texseg.api.model import Model
from napari_texseg.io.errors import sentence
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.trained import Trained
from napari_texseg.viewer.outputs import show_labels
from napari_texseg.viewer.segment.brush import class_in_hand
from napari_texseg.viewer.segment.choices import Choices
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.display import SEGMENTATION, Display
from napari_texseg.viewer.segment.subject import Subject
from napari_texseg.viewer.segment.subjects import Subjects
from napari_texseg.viewer.segment.trust import Trust, estimate_trust
from napari_texseg.viewer.segment.view import Tile, View
from napari_texseg.viewer.segment.work import (
    Draft,
    Found,
    Painted,
    Piece,
    Recipe,
    Request,
    Result,
    update,
)

_BUDGET = 2**30  # bytes of features: enough for the strokes and four large tiles in view
_PAUSE = 0.5  # seconds without a change before the accuracy is checked

Work = Generator[Any, None, Any]


class Runner(Protocol):
    """Runs one generator at a time off the GUI thread, and drops the answers of earlier ones."""

    def start(self, work: Work, done: Any = None, yielded: Any = None, text: str = "") -> None: ...

    def cancel(self) -> None: ...


class Errand(NamedTuple):
    """Work on the up-to-date result. If the result changes meanwhile, it starts again."""

    text: str
    work: Callable[[Display], Work]
    done: Callable[[Any], str]  # returns what to tell the user


class Session:
    changed = Signal()

    def __init__(
        self, viewer: ViewerModel, runner: Runner, later: Callable[[float, Callable], object]
    ) -> None:
        """`later` calls a function from the event loop, after so many seconds."""
        self.viewer, self._runner, self._later = viewer, runner, later
        self.cache, self.choices, self.classes = Cache(_BUDGET), Choices(), Classes()
        self.subjects = Subjects(viewer)
        self.teachers: list[Subject] = []  # the images whose strokes are learned
        self.display: Display | None = None
        self.painted = Painted()
        self.problem = ""  # why there is no result
        self.notice, self.alarming = "", False
        self.working = False
        self._shown: tuple[Subject | None, object] = (None, None)  # the image and its strokes
        self._wanted: set[Tile] = set()  # the tiles that were in view at the last request
        self._errand: Errand | None = None
        self._asked = self._whole = self._due = self._closed = self._dropped = False
        self._turn = 0
        self.subjects.changed.connect(self._on_edit)
        self.subjects.restyled.connect(self.changed)
        self.subjects.touched.connect(self._on_touch)
        dims, camera = viewer.dims.events, viewer.scene.camera.events
        self._views = [dims.point, dims.order, dims.ndisplay, camera.center, camera.zoom]
        for emitter in self._views:
            emitter.connect(self._on_view)
        self.refresh()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.subjects.close()
            for emitter in self._views:
                emitter.disconnect(self._on_view)
            self.cache.clear()

    @property
    def subject(self) -> Subject:
        if self.subjects.current is None:
            raise ValueError("Open an image first.")
        return self.subjects.current

    @property
    def result(self) -> Result | None:
        return self.display.result if self.display else None

    @property
    def settled(self) -> bool:
        """Whether there is a finished result of what is now painted and chosen."""
        return self.painted.learned and not self.working and self.display is not None

    @property
    def model(self) -> Model | None:
        """The model behind the result, or the one that was opened, with its classes' names."""
        if (trained := self._trained) is None:
            return None
        names = {id_: name for id_, name in self.classes.names.items() if id_ in trained.classes}
        colours = {id_: self.classes.colour(id_) for id_ in trained.classes}
        return Model.of(trained).model_copy(update={"names": names, "colours": colours})

    @property
    def ids(self) -> list[int]:
        """The classes to list: at least two."""
        known = {*self.painted.pixels, *self.classes.added, *self.classes.names, self.in_hand}
        known = known.union(self._trained.classes if self._trained else ()) - {0}
        return sorted([*known, *sorted({1, 2} - known)][: max(len(known), 2)])

    @property
    def in_hand(self) -> int:
        subject = self.subjects.current
        return 0 if subject is None or subject.strokes is None else class_in_hand(subject.strokes)

    def choose(self, **changes: Any) -> None:
        """Change some of the `choices`."""
        before, self.choices = self.choices, replace(self.choices, **changes)
        for role in {*before.roles} - {*self.choices.roles}:
            if self.display:
                self.display.remove(role)
        self._on_edit()

    def segment(self, whole: bool = True, errand: Errand | None = None) -> None:
        """Bring the result up to date even if it is not live, in view or `whole`."""
        self._asked, self._whole, self._errand = True, whole, errand
        self._on_edit()

    def refresh(self) -> None:
        """Soon, and once however often this is called, redo whatever has changed."""
        self.working = True
        self._turn += 1
        if not self._due:
            self._due = True
            self._later(0, self._start)

    def stop(self) -> None:
        """Note that the user has cancelled the work."""
        if self.working and not self._errand:
            self.painted = self.painted._replace(learned=False)
        self._asked = self._whole = self.working = False
        self._errand = None
        self.changed.emit()

    def tell(self, notice: str, alarming: bool = False) -> None:
        """Say something in place of the guidance, until the user goes on."""
        self.notice, self.alarming = notice, alarming
        self.changed.emit()

    def restyle(self) -> None:
        """Show the classes' names and colours wherever they appear."""
        with self.subjects.ignoring_redraws():
            for subject in self.teachers:
                if subject.strokes is not None:
                    self.classes.write(subject.strokes)
            if self.display:
                self.display.restyle(self.classes)
                self.display.attach(self.model)
        self.changed.emit()

    @property
    def _trained(self) -> Trained | None:
        return self.result.job.model if self.result else self.choices.base

    def _on_edit(self) -> None:
        self.notice, self.alarming = "", False
        self.refresh()

    def _unwanted(self) -> bool:
        """Touching the layers would end a shape in mid-drag. Its end starts the work anew."""
        self._dropped |= self.subjects.dragging
        return self._closed or self._dropped

    def _start(self) -> None:
        self._due = self._dropped = self.subjects.dragging = False
        self.problem = ""
        if self._closed:
            return
        subject = self.subjects.current
        if self.choices.unlabelled not in (None, *self.subjects.all):  # its classes outlive it
            found = self.result.discovery if self.result else None
            self.choices = replace(
                self.choices, unlabelled=None, base=found.model if found else None
            )
        try:
            if (subject, subject and subject.strokes) != self._shown:
                self._on_other_layers(subject)
            work = update(self._request(subject) if subject else None)
        except (ValueError, TypeError) as error:
            work = _failing(error)
        self._runner.start(_guarded(work), self._on_done, self._on_update, "")

    def _on_other_layers(self, subject: Subject | None) -> None:
        """The last result's layers stay as they are, for the user to keep."""
        strokes = subject and subject.strokes
        if subject != self._shown[0] and self._errand:
            self._errand, self._whole = None, False
            self.tell("That was not finished, as the image changed. Ask for it again.", True)
        if subject != self._shown[0] or strokes is None:
            self.display = None
        self._shown, self.painted, self.teachers = (subject, strokes), Painted(), []
        emptied = not self.subjects.all and self.choices.base is None
        if emptied or (strokes is not None and not self.classes.agrees_with(strokes)):
            self.classes = Classes()
        self.changed.emit()

    def _request(self, subject: Subject) -> Request:
        choices, target = self.choices, subject.snapshot(self.cache)
        if subject.strokes is not None:
            self.classes.read(subject.strokes, ())
        self.teachers = [each for each in self.subjects.all if self._teaches(each, subject)]
        examples = tuple(each.snapshot(self.cache) for each in self.teachers)
        unlabelled = choices.unlabelled.snapshot(self.cache).source if choices.unlabelled else None
        frozen = choices.base is not None and not choices.learning
        method = choices.method
        if choices.unfiltered and subject.channels:
            method = method.but(extra_channels=subject.further_channels(self.cache))
        recipe = Recipe(examples, method, choices.base, frozen, unlabelled, choices.count)
        view, previous = View.of(self.viewer, target), self.result
        if previous and previous.target.source is not target.source:
            previous = previous if choices.live or self._asked else None
        self._wanted = set(view.tiles(previous.job)) if previous else set()
        return Request(
            recipe,
            target,
            view,
            previous,
            shown=self.display.finished(choices.roles) if self.display else frozenset(),
            retrain=choices.live or self._asked,
            whole=self._whole,
            probabilities=len(choices.roles) > 1,
        )

    def _teaches(self, other: Subject, subject: Subject) -> bool:
        if other.strokes is None or other is subject:
            return other.strokes is not None
        alike = other.kind(self.cache) == subject.kind(self.cache)
        return self.choices.together and alike and self.classes.agrees_with(other.strokes)

    def _on_update(self, news: object) -> None:
        subject = self.subjects.current
        if self._unwanted() or subject is None or subject != self._shown[0]:
            return
        with self.subjects.ignoring_redraws():
            if isinstance(news, Painted):
                self.painted = news
                self._share_classes()
                if self.display is None:  # else the result is soon here, and should not wait
                    self.changed.emit()
            elif isinstance(news, Result):
                self._follow(news, subject)
            elif isinstance(news, Draft) and self.display:
                self.display.sketch(news, self.classes)
            elif isinstance(news, Piece) and self.display:
                self.display.add(news, self.choices.roles, self.classes)
                if news.counts is not None:
                    self.changed.emit()
            elif isinstance(news, Found):
                self.display = None
                colours = {
                    id_: self.classes.colour(id_) for id_ in range(1, int(news.labels.max()) + 1)
                }
                where = subject.placement(subject.snapshot(self.cache))
                show_labels(self.viewer, SEGMENTATION, news.labels, where, colours)

    def _follow(self, result: Result, subject: Subject) -> None:
        self.painted = self.painted._replace(learned=True)
        if self.display and self.display.result.target.source is result.target.source:
            self.display.follow(result)
        else:
            self.display = Display(self.viewer, result, subject.placement(result.target))

    def _share_classes(self) -> None:
        layers = [each.strokes for each in self.teachers if each.strokes is not None]
        for layer in layers:
            self.classes.read(layer, self.ids)
        for layer in layers:
            self.classes.write(layer)

    def _on_done(self, outcome: bool | Exception) -> None:
        if self._unwanted() or self._due:
            return
        with self.subjects.ignoring_redraws():
            if not isinstance(outcome, Exception):
                self._share_classes()
            if self.display and outcome is True:
                self.display.finish(self.classes, restore=self._asked)
                self.display.attach(self.model)
            elif self.display:
                for role in self.choices.roles:
                    self.display.remove(role)
                self.display = None
        if self.display and self._errand:
            self._run(self._errand, self.display)
        else:
            self._rest(outcome)

    def _run(self, errand: Errand, display: Display) -> None:
        def done(outcome: object) -> None:
            if self._closed or self._due:
                return
            try:
                if not isinstance(outcome, Exception):
                    with self.subjects.ignoring_redraws():
                        self.tell(errand.done(outcome))
            finally:
                self._rest(outcome)
            self._on_view()  # the errand, or the user meanwhile, may have moved it

        self._runner.start(_guarded(errand.work(display)), done, None, errand.text)
        self.changed.emit()

    def _rest(self, outcome: object) -> None:
        self._asked = self._whole = self.working = False
        self._errand = None
        if isinstance(outcome, Exception):
            self.problem = sentence(outcome)
        self._check_later()
        self.changed.emit()

    def _on_touch(self) -> None:
        """The accuracy check gives way, so that the stroke's answer need not wait for it."""
        if not self.working:
            self._runner.cancel()
            self._check_later()

    def _check_later(self) -> None:
        self._turn += 1
        self._later(_PAUSE, functools.partial(self._check, self._turn))

    def _check(self, turn: int) -> None:
        result = self.result if turn == self._turn else None
        if self._closed or not result or result.trust or result.recipe.base or result.discovery:
            return

        def done(trust: Trust) -> None:
            result.trust = trust
            self.changed.emit()

        work = estimate_trust(result.job.model, *result.recipe.lesson, result.recipe.method)
        self._runner.start(work, done, None, "")

    def _on_view(self) -> None:
        if self.display and self._shown[0] and not (self._whole or self._errand or self._due):
            result = self.display.result
            if result.tile_count > 1:
                tiles = set(View.of(self.viewer, result.target).tiles(result.job))
                coming = self._wanted if self.working else set()
                if tiles - coming - self.display.finished(self.choices.roles):
                    self.refresh()


def _failing(error: Exception) -> Work:
    yield
    raise error


def _guarded(work: Work) -> Work:
    """An error is an outcome like any other: it takes the place of the result."""
    try:
        return (yield from work)
    except Exception as error:
        return error
