"""What single stages give, and how it becomes layers."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Shapes

from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.outputs import mark_of, show_labels, show_planes
from napari_texseg.viewer.placement import Placement
from napari_texseg.viewer.segment.classes import Classes


@dataclass(frozen=True)
class Planes:
    """Features with their `names`, or the probabilities of some `classes`."""

    role: str
    data: np.ndarray
    names: tuple[str, ...] = ()
    classes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Regions:
    role: str
    data: np.ndarray
    classes: tuple[int, ...]


def legend(layer: Layer | None, ids: tuple[int, ...]) -> Classes:
    """The names and colours that a layer of strokes or of probabilities gives these classes."""
    classes, mark = Classes(), {} if layer is None else mark_of(layer)
    if isinstance(layer, Labels | Shapes):
        classes.read(layer, ids)
    elif mark.get("classes"):
        classes.names = dict(zip(mark["classes"], mark["planes"], strict=True))
        classes.colours = dict(mark.get("colours", {}))
    return classes


def holds_clusters(layer: Layer | None) -> bool:
    """Whether classes that come from this layer were found, so that their ids mean nothing."""
    return layer is None or bool(mark_of(layer).get("found"))


def placement_for(role: str, excerpt: Excerpt) -> Placement:
    """A chain of stages is named after its image, and has one layer for each role."""
    placement, origin = excerpt.placement, excerpt.origin
    placement = replace(placement, name=str(origin.get("image", placement.name)))
    if origin.get("role", role) != role:  # but a stage never replaces its own input
        placement = replace(placement, source=str(origin["source"]))
    return placement


def show(
    viewer: ViewerModel,
    result: Planes | Regions,
    excerpt: Excerpt,
    classes: Classes,
    found: bool = False,
) -> Layer:
    placement = placement_for(result.role, excerpt)
    colours = {label: classes.colour(label) for label in result.classes}
    notes: dict[str, Any] = {"image": placement.name, "found": found}
    if isinstance(result, Regions):
        layer = show_labels(viewer, result.role, result.data, placement, colours, **notes)
        layer.metadata["class_names"] = dict(classes.names)
        return layer
    notes |= {"reading": excerpt.reading, "channel_axis": placement.channel_axis}
    notes |= {"classes": result.classes, "colours": colours}
    names = result.names or [classes.name(label) for label in result.classes]
    limits = (0.0, 1.0) if result.classes else None
    return show_planes(viewer, result.role, result.data, placement, names, limits, **notes)


def uncover(viewer: ViewerModel, layers: Collection[Layer]) -> None:
    """Show these results, and hide the image's other ones, which would lie over or under them."""
    images = {mark_of(layer).get("image") for layer in layers}
    for layer in viewer.layers:
        if mark_of(layer).get("image", "") in images:
            layer.visible = layer in layers
