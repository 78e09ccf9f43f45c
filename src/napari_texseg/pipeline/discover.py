"""Phase 1 without labels: a clusterer paints the strokes, and the rest is `fit`."""

import operator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_texseg.pipeline.fit import Lesson
from napari_texseg.pipeline.geometry import Geometry
from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.normalisation import Exposure, Normalisation
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.places import Place, Window
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.tiling import Tiling
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Bytes
from napari_texseg.stages.survey import Survey


class Discovery(NamedTuple):
    model: Trained
    strokes: Strokes  # the clusters, to label with; none if only a sample was clustered


def discover(source: Source, method: Method, count: int | None) -> Discovery:
    """Find `count` classes, or as many as there seem to be. Asking for another count is quick."""
    if method.clusterer.final:
        raise ValueError(
            "This method finds regions without learning a model. Paint labels for it, or use "
            "`segment`, or choose another method."
        )
    geometry = Geometry.of([source], method.volumetric)
    source = geometry.conform(source)
    tiling = Tiling(source, method, geometry.spacing)
    patch = _unpainted(source, tiling.sample(), geometry)
    strokes = patch.strokes_of(_clusters(patch, method, count))
    model = Lesson.of([source], [strokes], method).learn()
    areas = np.bincount(strokes.labels)[list(model.classes)]
    complete = tiling.small and len(patch.places) == len(source.planes)
    model = model.but(shares=(areas / areas.sum()).tolist())
    return Discovery(model, strokes if complete else Strokes.none())


def regions(source: Source, method: Method, count: int | None) -> Bytes:
    """The labels of a clusterer that is `final`. Each plane is taken whole, and by itself."""
    geometry = Geometry.of([source], method.volumetric)
    source = geometry.conform(source)
    if not Tiling(source, method, geometry.spacing).small:
        raise ValueError(
            "Without labels, this method needs each plane in memory at once, and this image is too "
            "large for that. Crop it, paint labels, or use the default method."
        )
    whole, labels = Window.whole(source.extent), np.empty(source.shape, np.uint8)
    for plane in source.planes:
        patch = _unpainted(source, (Place(plane, whole, whole),), geometry)
        labels[source.index(plane, whole)] = _clusters(patch, method, count)
    return labels


def check_count(count: int | None) -> None:
    if count is not None and not 2 <= operator.index(count) <= MAX_CLASSES:
        raise ValueError(f"n_classes must be from 2 to {MAX_CLASSES}, not {count}.")


def _unpainted(source: Source, places: tuple[Place, ...], geometry: Geometry) -> Patch:
    normalisation = Normalisation.of([Exposure.of(source, places)])
    return Patch(source, places, normalisation, geometry.spacing, Strokes.none())


def _clusters(patch: Patch, method: Method, count: int | None) -> Bytes:
    """The clusterer's paint, numbered from 1 without gaps."""
    check_count(count)
    method = method.adapted([patch])
    survey = patch.source.cache.get((patch.key, method), Survey)
    names = method.feature_names(patch.normalisation.channels, patch.spacing)
    features = replace(patch.described(method), names=tuple(names))
    painted = method.clusterer.cluster(patch.image, features, count, survey)
    painted = painted * patch.image.valid
    present = np.bincount(painted.ravel(), minlength=2) > 0
    present[0] = False
    if not present.any():
        painted, present = patch.image.valid.view(np.uint8), np.array([False, True])
    return np.asarray(np.cumsum(present, dtype=np.uint8)[painted])
