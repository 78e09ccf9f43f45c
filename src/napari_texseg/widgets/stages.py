"""A dock for each stage: it reads layers, and gives layers that overlay them."""

from typing import Any, ClassVar

from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtWidgets import QCheckBox, QLabel, QWidget

from napari_texseg.stages.classifiers import Bayes, Classifier
from napari_texseg.stages.clusterers import Clusterer, Forgy
from napari_texseg.stages.features import Features, Laws
from napari_texseg.stages.reducers import Principal, Reducer
from napari_texseg.stages.smoothers import Quadrant, Smoother
from napari_texseg.viewer import stages
from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.outputs import mark_of
from napari_texseg.viewer.results import Planes, Regions, holds_clusters, legend, show, uncover
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import StageForm, StagesForm, form_layout
from napari_texseg.widgets.inputs import CountBox, ImageInput, StrokesInput
from napari_texseg.widgets.layer_box import users_own
from napari_texseg.widgets.plots import Plot


class StageDock(Dock):
    """A layer to work on, the stage's settings in `form`, and a button."""

    action: ClassVar[str]
    about: ClassVar[str]
    takes: ClassVar[tuple[str, ...]] = (stages.FEATURES, stages.SMOOTHED, stages.REDUCED)
    """The outputs that it picks by itself, the latest first. Without any, it takes an image."""
    single: ClassVar[bool] = False
    """Whether it takes only one plane or volume of a series."""
    strokes: Any = None

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        page = QWidget()
        self.form = form_layout(page)
        if takes := self.takes:
            self._missing = "Run Features first, or choose any Image layer as the features."
            tooltip = "A layer of feature planes. Any Image layer will do."
            self.image = ImageInput(
                self,
                self.form,
                "Features",
                tooltip,
                lambda at: mark_of(at).get("role") in takes,
                True,
            )
        else:
            self._missing = "Open an image, or one of File > Open Sample, and choose it above."
            self.image = ImageInput(
                self, self.form, "Image", "The image to describe.", users_own, False
            )
        self.go = self.button(self.action, self.about, self.run)
        self.column.addWidget(QLabel(self.about, wordWrap=True))
        self.column.addWidget(page)
        self.column.addWidget(self.go)
        self.build()
        self.column.addStretch()
        self.image.changed.connect(self._advise)
        self._advise()

    def build(self) -> None:
        """Add the stage's own controls."""

    def work(self, excerpt: Excerpt) -> stages.Results:
        raise NotImplementedError

    def run(self) -> None:
        """Start the stage on what is chosen now."""
        excerpt = self.image.excerpt(self._missing, self.single)
        strokes, shown = self.strokes and self.strokes.layer, list[Layer]()

        def receive(result: Any) -> None:
            if isinstance(result, Planes | Regions):
                classes = legend(strokes, result.classes)
                shown.append(show(self.viewer, result, excerpt, classes, holds_clusters(strokes)))
            else:
                self.present(result)

        def finish(summary: str) -> None:
            uncover(self.viewer, shown[-1:])
            self.task.say(f"{summary} {excerpt.note}")

        self.task.start(self.work(excerpt), finish, receive)

    def present(self, result: Any) -> None:
        """Show a result that is no layer."""

    def add_stage(self, label: str, stage: StageForm) -> None:
        self.form.addRow(label, stage.kinds)
        self.form.addRow(stage)

    def _advise(self) -> None:
        if not self.task.busy and (self.image.layer is None or self.task.message == self._missing):
            self.task.say(self._missing if self.image.layer is None else "")


class FeaturesDock(StageDock):
    action = "Compute features"
    about = "Measure the texture around each pixel."
    takes = ()

    def build(self) -> None:
        self.families = StagesForm(Features, (Laws(),))
        self.normalise = QCheckBox("Normalise the image first", checked=True)
        self.normalise.setToolTip(
            "Take the image less its median and over its spread, as the whole methods do."
        )
        self.form.addRow(self.families)
        self.form.addRow(self.normalise)

    def work(self, excerpt: Excerpt) -> stages.Results:
        return stages.extract(excerpt, self.families.value, self.normalise.isChecked())


class SmoothDock(StageDock):
    action = "Smooth"
    about = "Steady each feature plane within regions, and keep their borders."
    takes = (stages.FEATURES,)

    def build(self) -> None:
        self.smoother = StageForm(Smoother, Quadrant())
        self.add_stage("Smoother", self.smoother)

    def work(self, excerpt: Excerpt) -> stages.Results:
        return stages.smooth(excerpt, self.smoother.value)


class ReduceDock(StageDock):
    action = "Select or project"
    about = "Keep the most useful features, or combine them into fewer."
    takes = (stages.FEATURES, stages.SMOOTHED)

    def build(self) -> None:
        self.strokes = StrokesInput(
            self,
            self.form,
            self.image,
            "The pixels to learn from. Without strokes, principal components take all pixels.",
        )
        self.reducers = StagesForm(Reducer, (Principal(),))
        self.form.addRow(self.reducers)

    def work(self, excerpt: Excerpt) -> stages.Results:
        return stages.reduce(excerpt, self.strokes.drawing(), self.reducers.value)


class ClassifyDock(StageDock):
    action = "Classify"
    about = "Learn the marked classes, and give each pixel its probabilities and its class."

    def build(self) -> None:
        self.strokes = StrokesInput(
            self, self.form, self.image, "A Labels or Shapes layer that marks each class."
        )
        self.classifier = StageForm(Classifier, Bayes())
        self.add_stage("Classifier", self.classifier)

    def work(self, excerpt: Excerpt) -> stages.Results:
        return stages.classify(excerpt, self.strokes.drawing(), self.classifier.value)


class ClusterDock(StageDock):
    action = "Find classes"
    about = "Find the classes in the features, without any strokes."
    single = True

    def build(self) -> None:
        self.count, self.clusterer = CountBox(), StageForm(Clusterer, Forgy())
        self.complete = QCheckBox("Classify all pixels from the clusters", checked=True)
        self.complete.setToolTip(
            "Train Gaussian Bayes on the clustered pixels. That gives probabilities for Refine."
        )
        self.curve = Plot(
            self.viewer,
            "Coleman and Andrews' criterion",
            "The scatter between clusters times that within them. Its peak is the automatic count.",
            170,
        )
        self.curve.name_axes("classes")
        self.curve.hide()
        self.form.addRow("Classes", self.count)
        self.add_stage("Clusterer", self.clusterer)
        self.form.addRow(self.complete)
        self.column.addWidget(self.curve)

    def work(self, excerpt: Excerpt) -> stages.Results:
        self.curve.hide()
        count = self.count.count
        return stages.cluster(excerpt, self.clusterer.value, count, self.complete.isChecked())

    def present(self, result: stages.Curve) -> None:
        self.curve.clear()
        self.curve.line(list(result.betas), list(result.betas.values()))
        if result.count:
            self.curve.mark(result.count)
        self.curve.show()
