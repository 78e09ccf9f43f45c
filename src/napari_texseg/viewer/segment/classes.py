"""The classes' names and colours. They are kept on the strokes layers, so they outlive the dock."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from napari.layers import Layer, Shapes
from napari.utils import CyclicLabelColormap, DirectLabelColormap

from napari_texseg.io.colours import class_colour
from napari_texseg.io.layer_shapes import CLASS, shape_classes
from napari_texseg.pipeline.limits import MAX_CLASSES

_NAMES = "class_names"
_FACE_OPACITY = "80"


@dataclass
class Classes:
    names: dict[int, str] = field(default_factory=dict)  # only those that were given
    colours: dict[int, str] = field(default_factory=dict)
    added: set[int] = field(default_factory=set)  # listed, though they may not be painted yet

    def name(self, label: int) -> str:
        return self.names.get(label, f"Class {label}")

    def colour(self, label: int) -> str:
        return self.colours.get(label, class_colour(label))

    def agrees_with(self, layer: Layer) -> bool:
        """Whether no id means something else on that layer."""
        return all(self.names.get(id_, name) == name for id_, name in layer_names(layer).items())

    def read(self, layer: Layer, ids: Iterable[int]) -> None:
        """Take a layer's names, and its colours for those classes that have none yet."""
        self.names |= layer_names(layer)
        self.colours = layer_colours(layer, set(ids) - set(self.colours)) | self.colours

    def write(self, layer: Layer) -> None:
        """Give a layer these names and colours, touching only what differs."""
        layer.metadata[_NAMES] = dict(self.names)
        if isinstance(layer, Shapes):
            self._write_shapes(layer)
        elif layer_colours(layer, self.colours) != self.colours:
            layer.colormap = self.colormap()

    def colormap(self) -> DirectLabelColormap:
        colours = {label: class_colour(label) for label in range(1, MAX_CLASSES + 1)}
        return DirectLabelColormap(
            color_dict={None: "white", 0: "transparent"} | colours | self.colours
        )

    def _write_shapes(self, layer: Shapes) -> None:
        ids, texts = shape_classes(layer)
        if texts or CLASS not in layer.features:
            features = layer.features.rename(columns={CLASS: "class as given"})
            layer.features = features.assign(**{CLASS: np.array(ids, np.int64)})
            layer.feature_defaults = layer.feature_defaults.assign(**{CLASS: max(ids, default=1)})
        if not layer.text.visible or not any(np.atleast_1d(layer.text.values)):
            layer.text = {"string": f"{{{CLASS}}}", "color": "white"}
        wanted = [self.colour(label) if label else "#808080" for label in ids]
        if wanted and [_hex(rgba) for rgba in layer.edge_color] != wanted:
            layer.edge_color = wanted
        if wanted and [_hex(rgba) for rgba in layer.face_color] != wanted:
            layer.face_color = [face_colour(colour) for colour in wanted]


def face_colour(colour: str) -> str:
    """A shape's filling lets the texture show through."""
    return colour + _FACE_OPACITY


def layer_names(layer: Layer) -> dict[int, str]:
    texts = shape_classes(layer)[1] if isinstance(layer, Shapes) else {}
    return {int(id_): str(name) for id_, name in layer.metadata.get(_NAMES, {}).items()} | texts


def layer_colours(layer: Layer, ids: Iterable[int]) -> dict[int, str]:
    """The colours that tell these classes apart on a Labels or Shapes layer, as "#rrggbb"."""
    if isinstance(layer, Shapes):
        lines = np.isin(layer.shape_type, ("line", "path"))[:, None]
        seen = np.where(lines, layer.edge_color, layer.face_color)
        shown = dict(zip(shape_classes(layer)[0], map(_hex, seen), strict=False))
        distinct = len(set(shown.values()) - {"#ffffff", "#777777"}) == len(shown)
        return {id_: shown[id_] if distinct and id_ in shown else class_colour(id_) for id_ in ids}
    shades = {id_: _shade(layer.colormap, id_) for id_ in ids}
    return {id_: _hex(rgba) if rgba[3] else class_colour(id_) for id_, rgba in shades.items()}


def _shade(colormap: CyclicLabelColormap | DirectLabelColormap, label: int) -> np.ndarray:
    # Mapping an array of wide ids makes napari compile a kernel, which would freeze the window.
    if isinstance(colormap, DirectLabelColormap):
        return np.ravel(colormap.color_dict.get(label, colormap.default_color))
    unselected = colormap.model_copy(update={"use_selection": False})
    return np.ravel(unselected.map(np.array([label], np.min_scalar_type(label))))


def _hex(rgba: np.ndarray) -> str:
    return "#" + bytes(np.round(255 * rgba[:3]).astype(np.uint8)).hex()
