"""The Refine dock: a spatial solver, step by step."""

from napari.components import ViewerModel
from napari.layers import Labels, Layer, Shapes
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QCheckBox, QComboBox, QLabel, QSlider, QWidget
from superqt.utils import signals_blocked

from napari_texseg.api.stepping import Stepper
from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.pipeline.presets import METHODS
from napari_texseg.stages.features import Intensity
from napari_texseg.stages.solvers import Solver
from napari_texseg.viewer import refinement
from napari_texseg.viewer.outputs import find_output, mark_of
from napari_texseg.viewer.refinement import Frame, Frames, Plan, Refinement, Wanted
from napari_texseg.viewer.results import holds_clusters, legend, placement_for, show, uncover
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.widgets.curves import Curves
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import SettingsForm, StageForm, folded, form_layout, narrow
from napari_texseg.widgets.inputs import (
    CountBox,
    ImageInput,
    StrokesInput,
    is_truth,
    row,
    show_row,
)
from napari_texseg.widgets.layer_box import LayerBox, users_own

_PROBABILITIES, _FEATURES = "probabilities", "features"
_WAYS = {
    **{f"an image ({name} method)": method for name, method in METHODS.items()},
    _FEATURES: METHODS["hsiao"].but(features=[Intensity()], smoother=None),
    _PROBABILITIES: METHODS["hsiao"],  # of which only the solver is used
}
_MISSING = "Open an image and mark its textures, or choose a layer of probabilities."
_WRONG = Classes(colours={1: "#ff2020"})


class Refine(Dock):
    """In the console, `step`, `run`, `pause`, `reset` and `go_to` do what the controls do."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._refinement = Refinement()
        self._frame: Frame | None = None
        self._input: Layer | None = None
        self._classes_from: Layer | None = None
        self._goal: int | None = 0  # where the work in progress will end
        self._roles: set[str] = set()  # of the layers that have been brought into view
        self._due: Frame | None = None
        self._painting = QTimer(self, singleShot=True, interval=0)
        self._painting.timeout.connect(self._flush)
        self.closed.connect(self._drop)
        self.listen(self.viewer.layers.events.removed, self._on_removed)
        self.curves = Curves(self.viewer)
        for part in (self._inputs(), self._controls(), self.curves):
            self.column.addWidget(part)
        self.column.addStretch()
        self.task.busy_changed.connect(self.pause_button.setEnabled)
        self.task.cancelled.connect(self.pause)
        self._on_layer()
        self._on_way()

    @property
    def stepper(self) -> Stepper | None:
        """Its `records` hold what is plotted. Leave it alone while the dock is at work."""
        return self._refinement.stepper

    def step(self) -> None:
        waiting = self._goal if self.task.busy and self._goal is not None else self.slider.value()
        self._start(self._refinement.advance(self._plan(), waiting + 1, self._wanted), waiting + 1)

    def run(self) -> None:
        self._start(self._refinement.advance(self._plan(), None, self._wanted), None)

    def pause(self) -> None:
        self._start(self._refinement.stay(self._wanted), None)

    def reset(self) -> None:
        self._start(self._refinement.reset(self._plan(), self._wanted), 0)

    def go_to(self, iteration: int) -> None:
        self._start(self._refinement.revisit(iteration, self._wanted), iteration)

    def _inputs(self) -> QWidget:
        page, stages = QWidget(), QWidget()
        form = self._form = form_layout(page)
        tooltip = "An image, a layer of features, or one with a plane of probabilities per class."
        self.image = ImageInput(self, form, "Layer", tooltip, _is_input, follows=True)
        self.way = narrow(QComboBox(toolTip="What the layer holds, and so how the start is found."))
        self.way.addItems(list(_WAYS))
        form.addRow("It holds", self.way)
        self.strokes = StrokesInput(
            self, form, self.image, "What to learn the classes from. Without it, they are found."
        )
        self.count = CountBox()
        tooltip = "Labels that ICM sets out from, such as the coarse stage's. Potts keeps them."
        self.first = LayerBox(self, (Labels, Shapes), tooltip, lambda _: False)
        self.truth = LayerBox(self, (Labels, Shapes), "The right labels, for the error.", is_truth)
        self.solver = StageForm(Solver, METHODS["default"].solver)
        self.method = SettingsForm(METHODS["default"], without=["solver"])
        form.addRow("Classes", self.count)
        form.addRow("First labels", self.first)
        form.addRow("Truth", self.truth)
        form.addRow("Solver", self.solver.kinds)
        settings = form_layout(stages)
        settings.addRow(self.solver)
        settings.addRow(self.method)
        form.addRow(folded("Settings", "Of the solver, and of the stages before it.", stages))
        self.image.changed.connect(self._on_layer)
        self.way.currentIndexChanged.connect(self._on_way)
        self.strokes.box.changed.connect(self._offer)
        return page

    def _controls(self) -> QWidget:
        self.step_button = self.button("Step", "Make one more iteration.", self.step)
        self.run_button = self.button("Run", "Go on to the last iteration.", self.run)
        self.pause_button = self.button("Pause", "Stop at the iteration reached.", self.pause)
        self.reset_button = self.button("Reset", "Start afresh, at iteration 0.", self.reset)
        self.pause_button.setEnabled(False)
        self.slider = QSlider(Qt.Orientation.Horizontal, maximum=0, enabled=False)
        self.slider.setToolTip("Go back and forth through the iterations made so far.")
        self.slider.valueChanged.connect(self.go_to)
        self.position = QLabel("Iteration 0")
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("Iteration 0000"))
        self.probabilities = QCheckBox("Probabilities", toolTip="Show them as a layer too.")
        self.misclassified = QCheckBox("Misclassified", toolTip="Show where the truth differs.")
        for box in (self.probabilities, self.misclassified):
            box.toggled.connect(self._on_wanted)
        self.truth.changed.connect(self._offer)
        page = QWidget()
        form = form_layout(page)
        form.addRow(row(self.step_button, self.run_button, self.pause_button, self.reset_button))
        form.addRow(row(self.position, self.slider))
        form.addRow(row(self.probabilities, self.misclassified))
        return page

    @property
    def _wanted(self) -> Wanted:
        return Wanted(self.probabilities.isChecked(), self.misclassified.isChecked())

    @property
    def _on_probabilities(self) -> bool:
        return bool(self.way.currentText() == _PROBABILITIES)

    def _plan(self) -> Plan:
        excerpt = self.image.excerpt(_MISSING, single=True, stacked=self._on_probabilities)
        truth, first = (box.layer and Drawing.of(box.layer) for box in (self.truth, self.first))
        source = self.image.layer if self._on_probabilities else self.strokes.layer
        self._input, self._classes_from, matched = self.image.layer, source, holds_clusters(source)
        if self._on_probabilities:
            classes = tuple(mark_of(source).get("classes", ()))
            return Plan(excerpt, self.solver.value, classes, first, None, truth, matched)
        method = self.method.value.but(solver=self.solver.value)
        return Plan(excerpt, method, (), self.strokes.drawing(), self.count.count, truth, matched)

    def _start(self, frames: Frames, goal: int | None) -> None:
        self._goal, self._due = goal, None
        self.task.start(frames, self._finish, self._receive)

    def _receive(self, frame: Frame) -> None:
        """Of the frames that come while the window is busy, only the last is drawn."""
        self._due = frame
        self._painting.start()

    def _flush(self) -> None:
        frame, self._due = self._due, None
        if frame is not None:
            with self.task.reporting():
                self._present(frame)

    def _present(self, frame: Frame) -> None:
        if self._frame is None or frame.records[0] is not self._frame.records[0]:
            self._roles = set()
        self._frame, plan = frame, frame.plan
        classes = legend(self._classes_from, frame.results[0].classes)
        layers = {}
        for result in frame.results:
            own = _WRONG if result.role == refinement.MISCLASSIFIED else classes
            layers[result.role] = show(self.viewer, result, plan.excerpt, own, plan.matched)
        if layers.keys() - self._roles:
            if refinement.MISCLASSIFIED in layers.keys() - self._roles:
                layers[refinement.MISCLASSIFIED].opacity = 0.9
            self._roles |= layers.keys()
            uncover(self.viewer, list(layers.values()))
        if not self.slider.isSliderDown():
            with signals_blocked(self.slider):
                self.slider.setMaximum(len(frame.records) - 1)
                self.slider.setValue(frame.iteration)
        self.slider.setEnabled(len(frame.records) > 1)
        self.position.setText(f"Iteration {frame.iteration}")
        self.curves.present(frame)

    def _finish(self, _: None) -> None:
        if (frame := self._due or self._frame) is not None:
            ended = frame.complete and frame.iteration == len(frame.records) - 1
            more = "The solver has ended. For more, raise its iterations under Settings."
            self.task.say(f"{more * ended} {frame.plan.excerpt.note}")
        self._flush()

    def _on_wanted(self) -> None:
        if self._frame is None:
            return
        roles = refinement.REFINED_PROBABILITIES, refinement.MISCLASSIFIED
        for role, wanted in zip(roles, self._wanted, strict=True):
            layer = find_output(self.viewer, role, placement_for(role, self._frame.plan.excerpt))
            if layer is not None and not wanted:
                self.viewer.layers.remove(layer)
                self._roles.discard(role)
        goal = self._goal if self.task.busy else self._frame.iteration
        self._start(self._refinement.revisit(goal, self._wanted), goal)

    def _on_removed(self) -> None:
        if self._input is not None and self._input not in self.viewer.layers:
            self._drop()
            self.task.say(_MISSING if self.image.layer is None else "")

    def _drop(self) -> None:
        """Stop, and let go of the iterations' memory."""
        self.task.cancel()
        self._refinement = Refinement()
        self._frame = self._due = self._input = self._classes_from = None
        self.slider.setEnabled(False)

    def _on_layer(self) -> None:
        layer, way = self.image.layer, self.way.currentText()
        mark = {} if layer is None else mark_of(layer)
        if "planes" in mark:
            self.way.setCurrentText(_PROBABILITIES if mark.get("classes") else _FEATURES)
        elif way in (_PROBABILITIES, _FEATURES):
            self.way.setCurrentIndex(0)
        if not self.task.busy:
            self.task.say(_MISSING if layer is None else "")

    def _on_way(self) -> None:
        self.method.value = method = _WAYS[self.way.currentText()]
        self.solver.value = method.solver
        self._offer()

    def _offer(self) -> None:
        given = self._on_probabilities
        self.strokes.offer(not given)
        self.method.setVisible(not given)
        self.misclassified.setEnabled(self.truth.layer is not None)
        show_row(self._form, self.count, not given and self.strokes.layer is None)
        show_row(self._form, self.first, given)


def _is_input(layer: Layer) -> bool:
    mark = mark_of(layer)
    refined = mark.get("role") == refinement.REFINED_PROBABILITIES
    return users_own(layer) or (bool(mark.get("classes")) and not refined)
