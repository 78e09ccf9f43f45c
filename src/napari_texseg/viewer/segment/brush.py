"""New strokes layers, and putting a class in the user's hand."""

import math

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Shapes

from napari_texseg.io.layer_shapes import CLASS
from napari_texseg.viewer.placement import Placement
from napari_texseg.viewer.segment.classes import Classes, face_colour

_PAINTABLE = (8192, 2**28)  # the side and the pixels past which a Labels layer is sluggish
_BRUSH = 10


def new_strokes(
    shape: tuple[int, ...], placement: Placement, classes: Classes, shapes: bool = False
) -> Layer:
    """An empty layer that covers an image: of Shapes if asked, or if the image is huge."""
    huge = max(shape) > _PAINTABLE[0] or math.prod(shape) > _PAINTABLE[1]
    if not (shapes or huge):
        return labels_layer(np.zeros(shape, np.uint8), placement, classes)
    layer = shapes_layer(len(shape) + bool(placement.channel_axis), placement)
    layer.current_edge_width = _BRUSH if huge else 2
    return layer


def labels_layer(data: np.ndarray, placement: Placement, classes: Classes) -> Labels:
    data = placement.fitted(data)
    style = {"name": f"{placement.name} strokes", "colormap": classes.colormap(), "opacity": 1.0}
    layer = Labels(data, **style, **placement.keywords(data.ndim))
    layer.brush_size = _BRUSH
    return layer


def shapes_layer(ndim: int, placement: Placement) -> Shapes:
    name, features = f"{placement.name} strokes", {CLASS: np.zeros(0, np.int64)}
    return Shapes(ndim=ndim, name=name, features=features, **placement.keywords(ndim))


def is_blank(layer: Layer) -> bool:
    """A lazy layer is taken to hold something."""
    if isinstance(layer, Shapes):
        return not layer.nshapes
    return isinstance(layer.data, np.ndarray) and not layer.data.any()


def class_in_hand(layer: Layer) -> int:
    if not isinstance(layer, Shapes):
        return int(layer.selected_label)
    label = layer.current_properties.get(CLASS, [0])[0]
    return int(label) if str(label).removesuffix(".0").isdecimal() else 0


def take_in_hand(viewer: ViewerModel, layer: Layer, label: int, colour: str) -> None:
    """Paint or draw this class next. Shapes picked with the select tool become that class."""
    if not layer.visible:  # showing it anew would drop its selection
        layer.visible = True
    if viewer.layers.selection.active != layer:
        viewer.layers.selection.active = layer
    if isinstance(layer, Shapes):
        if layer.mode == "direct" and layer.selected_data:
            layer.mode = "select"
        if layer.mode != "select":
            layer.selected_data = set()
        layer.current_properties = layer.current_properties | {CLASS: np.array([label])}
        layer.current_edge_color, layer.current_face_color = colour, face_colour(colour)
        if not (layer.mode.startswith("add") or layer.selected_data):
            layer.mode = "add_path" if layer.current_edge_width >= _BRUSH else "add_rectangle"
        return
    if label > np.iinfo(layer.data.dtype).max:
        layer.data = layer.data.astype(np.promote_types(layer.data.dtype, np.uint32))
    layer.selected_label = label
    if layer.mode not in ("fill", "polygon"):
        layer.mode = "paint"
