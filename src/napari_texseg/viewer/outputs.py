"""Result layers. Each is known by a mark in its metadata, never by its name.

A result replaces the earlier one of the same `role` and source, unless the user has changed that
layer's pixels: then it is theirs, and the result gets a new layer.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.utils.colormaps import DirectLabelColormap

from napari_texseg.pipeline.source import Array
from napari_texseg.viewer.placement import Placement

_KEY = "texseg"
_CONTRAST_SAMPLE = 2**14


def is_output(layer: Layer) -> bool:
    """Whether its pixels came from us, even if they were edited or copied since."""
    return "role" in mark_of(layer)


def mark_of(layer: Layer) -> dict[str, Any]:
    """What we noted on an output: its `role`, its `source`, the names of its `planes`..."""
    mark: dict[str, Any] = layer.metadata.get(_KEY, {})
    return mark


def find_output(viewer: ViewerModel, role: str, placement: Placement) -> Layer | None:
    """The layer that the next result of this role would replace."""
    for layer in viewer.layers:
        if mark_of(layer).get("role") == role and _untouched(layer, placement.source):
            return layer
    return None


def remove_outputs(viewer: ViewerModel, source: str) -> None:
    """Remove the results of the layer with this identity, but for those that the user changed."""
    for layer in [layer for layer in viewer.layers if _untouched(layer, source)]:
        viewer.layers.remove(layer)


def show_labels(
    viewer: ViewerModel,
    role: str,
    data: Array | list[Array],
    placement: Placement,
    colours: Mapping[int, Any],
    **notes: object,
) -> Labels:
    """Show labels, or a pyramid of them. The layer keeps `data`, so do not write to it again."""
    fitted = [*map(placement.fitted, data)] if isinstance(data, list) else placement.fitted(data)
    layer = _show(viewer, Labels, role, fitted, placement, notes, {"opacity": 0.5})
    if mark_of(layer).get("colours") != (wanted := {k: str(v) for k, v in colours.items()}):
        mark_of(layer)["colours"] = wanted
        others: dict[Any, str] = {None: "white", 0: "transparent"}
        layer.colormap = DirectLabelColormap(color_dict=others | dict(colours))
    return layer


def show_image(
    viewer: ViewerModel, role: str, data: Array, placement: Placement, limits: tuple[float, float]
) -> Image:
    """Show one value for each pixel, or a pyramid of them, as a glow over the image."""
    fitted = [*map(placement.fitted, data)] if isinstance(data, list) else placement.fitted(data)
    style = {"rgb": False, "contrast_limits": limits, "colormap": "inferno", "blending": "additive"}
    layer: Image = _show(viewer, Image, role, fitted, placement, {}, style)
    return layer


def show_planes(
    viewer: ViewerModel,
    role: str,
    data: Array,
    placement: Placement,
    names: Sequence[str],
    limits: tuple[float, float] | None = None,
    **notes: object,
) -> Image:
    """Show named planes along an extra first axis.

    The layer's name ends with that of the plane in view. Without `limits`, each plane gets its
    own contrast, for which `data` must be in memory.
    """
    if isinstance(data, np.ndarray):
        data = data.view()
        data.flags.writeable = False  # far cheaper than checking so many values for edits
    contrasts = [limits] * len(names) if limits else [_contrast(plane) for plane in data]
    notes |= {"planes": list(names), "contrasts": contrasts}
    style = {"rgb": False, "contrast_limits": contrasts[0], "colormap": "magma"}
    layer = _show(viewer, Image, role, placement.fitted(data, 1), placement, notes, style)
    if not mark_of(layer).get("followed"):
        mark_of(layer)["followed"] = True
        _follow_slider(viewer, str(layer.unique_id))
    _present_plane(viewer, layer)
    return layer


def _show(
    viewer: ViewerModel,
    kind: type[Layer],
    role: str,
    data: Array | list[Array],
    placement: Placement,
    notes: dict[str, object],
    style: dict[str, Any],
) -> Any:
    multiscale = isinstance(data, list) and len(data) > 1
    levels = data if isinstance(data, list) else [data]
    data, ndim = levels if multiscale else levels[0], len(levels[0].shape)
    transforms = placement.keywords(ndim)
    layer = find_output(viewer, role, placement)
    if layer is not None and (multiscale or layer.multiscale or layer.ndim != ndim):
        style = style | {"name": layer.name, "visible": layer.visible, "opacity": layer.opacity}
        viewer.layers.remove(layer)
        layer = None
    fresh = layer is None
    if layer is None:
        style = {"name": f"{placement.name} {role}"} | style
        layer = kind(data, multiscale=multiscale, **transforms, **style)
    else:
        layer.data = data
        if mark_of(layer)["placed"] != _digest(transforms):
            for name, value in transforms.items():
                setattr(layer, name, value)
    identities = {"role": role, "source": placement.source, "layer": str(layer.unique_id)}
    checks = {"pixels": _fingerprint(layer), "placed": _digest(transforms)}
    layer.metadata[_KEY] = mark_of(layer) | notes | identities | checks
    if fresh:
        _insert(viewer, layer, placement)
    return layer


def _insert(viewer: ViewerModel, layer: Layer, placement: Placement) -> None:
    """Above the images, under the user's strokes, and without taking the brush from their hand."""
    below = [
        index + 1
        for index, other in enumerate(viewer.layers)
        if isinstance(other, Image)
        or str(other.unique_id) == placement.source
        or (isinstance(layer, Labels) and is_output(other))
    ]
    active = viewer.layers.selection.active
    viewer.layers.insert(max(below, default=0), layer)
    if active is not None:
        viewer.layers.selection.active = active


def _untouched(layer: Layer, source: str) -> bool:
    mark = mark_of(layer)
    own = mark.get("source") == source and mark["layer"] == str(layer.unique_id)
    return bool(own and mark["pixels"] == _fingerprint(layer))


def _fingerprint(layer: Layer) -> object:
    data = layer.data[0] if layer.multiscale else layer.data
    if isinstance(data, np.ndarray) and data.flags.writeable:
        return zlib.crc32(np.ascontiguousarray(data).data)
    return getattr(data, "name", id(data))  # writing to a dask array renames it


def _digest(transforms: dict[str, Any]) -> str:
    return str([np.asarray(value).tolist() for value in transforms.values()])


def _contrast(plane: np.ndarray) -> tuple[float, float]:
    values = plane.flat[:: plane.size // _CONTRAST_SAMPLE | 1]
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, (0.5, 99.5)).tolist() if len(values) else (0.0, 1.0)
    return low, high if high > low else low + max(abs(low), 1.0)


def _follow_slider(viewer: ViewerModel, identity: str) -> None:
    # The docks may be closed long before the layer is, so the viewer itself keeps this.

    def present() -> None:
        for layer in viewer.layers:
            if str(layer.unique_id) == identity:
                return _present_plane(viewer, layer)
        return viewer.dims.events.point.disconnect(present)

    viewer.dims.events.point.connect(present)


def _present_plane(viewer: ViewerModel, layer: Image) -> None:
    mark = mark_of(layer)
    if len(viewer.dims.point) < layer.ndim:
        return
    index = int(np.clip(round(viewer.dims.point[-layer.ndim]), 0, len(mark["planes"]) - 1))
    suffix, contrast = f": {mark['planes'][index]}", mark["contrasts"][index]
    if suffix != mark.get("suffix"):
        stem = layer.name.rpartition(mark.get("suffix", "\0"))[0] or layer.name
        mark["suffix"], layer.name = suffix, stem + suffix
    if contrast != mark.get("contrast"):
        mark["contrast"] = layer.contrast_limits_range = contrast
        layer.contrast_limits = contrast
