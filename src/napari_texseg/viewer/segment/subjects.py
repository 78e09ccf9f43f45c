"""Which image is being segmented, which strokes belong to which image, and when they change."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Shapes
from napari.utils.events import Event
from psygnal import Signal

from napari_texseg.io.layers import READING
from napari_texseg.viewer.outputs import is_output, mark_of
from napari_texseg.viewer.segment.display import ROLES
from napari_texseg.viewer.segment.subject import Subject

_IMAGE = "texseg_image"  # in a strokes layer's metadata, so that pairs outlive the dock
_MOVES = {"scale", "translate", "rotate", "shear", "affine", "units", "axis_labels"}
_EDITS = {"data", "paint", *_MOVES}
_REDRAWS = {"set_data", "reload"}  # the only sign of an undo, or of a write in place
_SHAPE_EDITS = {"features", "properties", "edge_width"}


class Subjects:
    changed = Signal()
    """Something that the result may depend on. It can come before a stroke is written."""
    restyled = Signal()
    """The strokes layer has another class in hand, or other colours."""
    touched = Signal()
    """The brush is in mid-stroke."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._deaf = False
        self.dragging = False  # whether a shape is being drawn or moved
        self.all: list[Subject] = []
        self.current: Subject | None = None
        self._aside: list[tuple[Image, Layer]] = []
        images = {str(layer.unique_id): layer for layer in viewer.layers}
        for layer in viewer.layers:
            if _is_drawing(layer) and layer.metadata.get(_IMAGE) in images:
                self._subject(images[layer.metadata[_IMAGE]]).strokes = layer
        self._pick_image()
        viewer.layers.events.connect(self._on_event)

    def close(self) -> None:
        self._viewer.layers.events.disconnect(self._on_event)

    @contextlib.contextmanager
    def ignoring_redraws(self) -> Iterator[None]:
        """While we add or restyle layers, napari redraws others that have not changed."""
        before, self._deaf = self._deaf, True
        try:
            yield
        finally:
            self._deaf = before

    def choose(self, image: Image | None) -> None:
        """Segment this image, and put the others out of the way."""
        self.current = None if image is None else self._subject(image)
        if self.current:
            if self.current.strokes is None:
                self._pick_strokes(self._drawings_on(self.current.image))
            self._bring_forward(self.current)
        self.changed.emit()

    def pair(self, image: Image, strokes: Layer | None) -> None:
        """Make a Labels or Shapes layer the strokes of this image, and of no other."""
        subject = self._subject(image)
        for other in self.all:
            if other.strokes is not None and (other is subject or other.strokes == strokes):
                other.strokes.metadata.pop(_IMAGE, None)
                other.strokes = None
                other.forget_strokes()
        if strokes is not None:
            _release(strokes)
            strokes.metadata[_IMAGE] = str(image.unique_id)
            if subject.mask == strokes:
                self.configure(image, mask=None)
        subject.strokes = strokes
        subject.forget_strokes()
        self.changed.emit()

    def set_aside(self, unwanted: Callable[[Layer], bool]) -> None:
        """Hide some strokes layers and stop learning from them, until `take_back`."""
        for subject in self.all:
            if (layer := subject.strokes) is not None and unwanted(layer):
                self._aside.append((subject.image, layer))
                self.pair(subject.image, None)
                layer.visible = False

    def take_back(self) -> bool:
        """Give each image the strokes that were set aside first, and say if there were any."""
        aside, self._aside = self._aside, []
        for image, layer in aside[::-1]:
            if (later := self._subject(image).strokes) is not None:
                later.visible = False
            self.pair(image, layer)
            layer.visible = self._subject(image) is self.current
        return bool(aside)

    def configure(self, image: Image, **choices: Any) -> None:
        """Set an image's `mask`, `channels` or `level`."""
        subject = self._subject(image)
        vars(subject).update(choices)
        subject.forget_pixels()
        for layer in subject.inputs:
            _release(layer)
        if subject.mask is not None and subject.mask == subject.strokes:
            self.pair(image, None)
        self.changed.emit()

    def read_as(self, image: Image, **reading: object) -> None:
        """Override an image's `axes`, `pixel_size` or `unit`, for the console and all docks."""
        image.metadata[READING] = image.metadata.get(READING, {}) | reading
        self.configure(image)

    def _subject(self, image: Image) -> Subject:
        subject = next((subject for subject in self.all if subject.image == image), None)
        if subject is None:
            self.all.append(subject := Subject(image))
        return subject

    def _pick_image(self) -> None:
        active = self._viewer.layers.selection.active
        images = [layer for layer in self._viewer.layers if _is_picture(layer)]
        painted = [each.image for each in self.all if each.strokes is not None]
        if images:
            ranked = sorted(
                images, key=lambda each: (each.visible, each in painted, each == active)
            )
            self.current = self._subject(ranked[-1])
            if self.current.strokes is None:
                self._pick_strokes([*self._viewer.layers, *self._drawings_on(ranked[-1])])

    def _drawings_on(self, image: Image) -> Iterator[Layer]:
        """The layers above an image, up to the next image."""
        layers = list(self._viewer.layers)
        for layer in layers[layers.index(image) + 1 :]:
            if _is_picture(layer):
                return
            yield layer

    def _pick_strokes(self, layers: Iterator[Layer] | list[Layer]) -> None:
        taken = [layer for subject in self.all for layer in (subject.strokes, subject.mask)]
        free = [each for each in layers if is_strokes(each) and each.visible and each not in taken]
        if free and self.current:
            self.pair(self.current.image, free[-1])

    def _bring_forward(self, subject: Subject) -> None:
        own, identity = [*subject.inputs, subject.strokes], str(subject.image.unique_id)
        strokes = [other.strokes for other in self.all]
        with self.ignoring_redraws():
            for layer in self._viewer.layers:
                if layer in (subject.image, subject.strokes):
                    layer.visible = True
                elif is_output(layer) and layer not in own:
                    layer.visible = mark_of(layer)["source"] == identity
                elif layer not in own and (layer in strokes or _covers(layer)):
                    layer.visible = False

    def _on_event(self, event: Event) -> None:
        """The list passes on its layers' events along with its own."""
        if event.type == "inserted":
            self._on_inserted(event.value)
        elif event.type == "removed":
            self._on_removed(event.value)
        elif not (self._deaf and event.type not in _EDITS):
            for subject in self.all:
                self._on_layer_event(subject, event.sources[0], event)

    def _on_layer_event(self, subject: Subject, layer: Layer, event: Event) -> None:
        if layer != subject.strokes and layer not in subject.inputs:
            return
        edited = event.type in _EDITS
        if isinstance(layer, Shapes):
            if event.type == "data":
                self.dragging = str(event.action) in ("adding", "changing", "removing")
            edited = not self.dragging and (edited or event.type in _SHAPE_EDITS)
        redrawn = event.type in _REDRAWS and not (isinstance(layer, Shapes) and self.dragging)
        if layer == subject.strokes:
            if event.type in ("selected_label", "current_properties", "colormap"):
                self.restyled.emit()
            if event.type == "labels_update":
                self.touched.emit()
            if edited or redrawn:
                subject.forget_strokes()
                self.changed.emit()
        elif edited or (redrawn and subject.rewritten(layer)):
            subject.forget_pixels()
            self.changed.emit()

    def _on_inserted(self, layer: Layer) -> None:
        if self._deaf:
            return
        if _is_picture(layer) and self.current is None:
            self._pick_image()
            self.changed.emit()
        elif _is_picture(layer) and self.current and _from_another_file(layer, self.current.image):
            self.choose(layer)
            self._viewer.fit_to_view()
        elif self.current and self.current.strokes is None:
            self._pick_strokes([layer])

    def _on_removed(self, layer: Layer) -> None:
        self._aside = [pair for pair in self._aside if layer not in pair]
        for subject in list(self.all):
            if layer == subject.image:
                self.all.remove(subject)
                self.changed.emit()
            elif layer == subject.strokes:
                self.pair(subject.image, None)
            elif layer in subject.inputs:
                channels = tuple(each for each in subject.channels if each != layer)
                mask = None if subject.mask == layer else subject.mask
                self.configure(subject.image, channels=channels, mask=mask)
        if self.current and self.current not in self.all:
            self.current = None
            self._pick_image()
            self.changed.emit()


def is_strokes(layer: Layer) -> bool:
    """Whether a layer may be taken for the user's strokes without asking."""
    return _is_drawing(layer) and not any(word in layer.name.lower() for word in ("truth", "mask"))


def _release(layer: Layer) -> None:
    """A result that the user makes an input is theirs, or the next result would feed on itself."""
    if mark_of(layer).get("role") in ROLES:
        mark_of(layer)["layer"] = None


def _is_picture(layer: Layer) -> bool:
    return isinstance(layer, Image) and not is_output(layer)


def _is_drawing(layer: Layer) -> bool:
    return isinstance(layer, Labels | Shapes) and not is_output(layer)


def _covers(layer: Layer) -> bool:
    return _is_picture(layer) and layer.blending != "additive"


def _from_another_file(layer: Image, current: Image) -> bool:
    origin = layer.source.path or layer.source.sample
    return bool(origin) and origin != (current.source.path or current.source.sample)
