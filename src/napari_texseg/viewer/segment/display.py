"""A result's pieces, shown in its output layers."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from napari_texseg.pipeline.job import Job
from napari_texseg.viewer.outputs import find_output, show_image, show_labels, show_planes
from napari_texseg.viewer.placement import Placement
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.hint import uncertainty
from napari_texseg.viewer.segment.tiled import Pieces, Tiled
from napari_texseg.viewer.segment.view import Tile
from napari_texseg.viewer.segment.work import Draft, Piece, Result

ROLES = SEGMENTATION, PROBABILITIES, UNCERTAINTY = "segmentation", "probabilities", "uncertainty"

_ONE_TEXTURE = 2560**2  # pixels of a plane past which it is shown as a pyramid
_IN_MEMORY = 2**28  # bytes of a finished stack that are handed to napari as a plain array


@dataclass
class _Output:
    pieces: Pieces
    layer: Layer | None = None  # if it shows the pieces themselves, and not a copy
    style: object = None  # the classes as that layer was given them
    fresh: set[Tile] = field(default_factory=set)  # the finished tiles of the current result


class Display:
    """An earlier result stays on screen until the next has covered it, so nothing flickers."""

    def __init__(self, viewer: ViewerModel, result: Result, placement: Placement) -> None:
        self._viewer, self.result, self.placement = viewer, result, placement
        self._outputs: dict[str, _Output] = {}
        self._draft: Draft | None = None

    def follow(self, result: Result) -> None:
        """Show another result for the same pixels next."""
        self.result = result
        for output in self._outputs.values():
            output.fresh = set()

    def finished(self, roles: Collection[str]) -> frozenset[Tile]:
        """The tiles that all these outputs hold in their final form."""
        outputs = [self._outputs.get(role) for role in roles]
        held = [each.fresh & each.pieces.boxes.keys() if each else set() for each in outputs]
        return frozenset(set.intersection(*held))

    def add(self, piece: Piece, roles: Collection[str], classes: Classes) -> None:
        values = {SEGMENTATION: piece.labels}
        if piece.probabilities is not None:
            values[PROBABILITIES] = piece.probabilities
            values[UNCERTAINTY] = uncertainty(piece.probabilities)
        job = self.result.job
        if piece.counts is not None and piece.survey:
            self.result.counts[piece.tile], self.result.survey = piece.counts, piece.survey
        for role in filter(values.__contains__, roles):
            output = self._output(role, values[role].dtype)
            extra = [slice(0, len(job.model.classes))] * (role == PROBABILITIES)
            index = self._fitted(extra, job.source.index(*piece.tile), slice(0, 1))
            output.pieces.put(piece.tile, index, values[role])
            if piece.counts is None:
                output.fresh.discard(piece.tile)
            else:
                output.fresh.add(piece.tile)
            self._show(role, classes)

    def sketch(self, draft: Draft, classes: Classes) -> None:
        """Show what a draft changes of the last. Its other flaws would only flicker."""
        earlier, self._draft, labels = self._draft, draft, draft.labels
        if earlier and earlier.tile == draft.tile and (output := self._outputs.get(SEGMENTATION)):
            index = self._fitted((), self.result.job.source.index(*draft.tile), slice(0, 1))
            shown = Tiled(output.pieces)[index].reshape(labels.shape)
            labels = np.where((labels == earlier.labels) & (shown != 0), shown, labels)
        self.add(Piece(draft.tile, labels), [SEGMENTATION], classes)

    def finish(self, classes: Classes, restore: bool) -> None:
        """Drop what is left of earlier results. `restore` layers that were deleted or edited."""
        for role, output in self._outputs.items():
            if output.pieces.boxes.keys() - output.fresh or (restore and self.layer(role) is None):
                output.pieces.keep(output.fresh)
                self._show(role, classes)

    def attach(self, model: object) -> None:
        """Leave the model on the segmentation layer, for the console."""
        if (layer := self.layer(SEGMENTATION)) is not None:
            layer.metadata["model"] = model

    def restyle(self, classes: Classes) -> None:
        """Show new names and colours, in the layers that are still ours."""
        for role in self._outputs:
            if self.layer(role) is not None:
                self._show(role, classes)

    def layer(self, role: str) -> Layer | None:
        return find_output(self._viewer, role, self.placement)

    def remove(self, role: str) -> None:
        self._outputs.pop(role, None)
        if (layer := self.layer(role)) is not None:
            self._viewer.layers.remove(layer)

    def labels(self) -> np.ndarray | None:
        """The whole result, if all of it is still held."""
        if not self.result.complete or len(self.finished([SEGMENTATION])) < len(self.result.counts):
            return None
        return self._outputs[SEGMENTATION].pieces.read().reshape(self.result.job.source.shape)

    def _fitted(self, extra: Sequence[object], values: Sequence[object], channels: object) -> tuple:
        """With a place for the image's channel axis, so that the axes before it line up."""
        axis = self.placement.channel_axis
        if axis is None or axis + len(extra) == 0:
            return *extra, *values
        return *extra, *values[:axis], channels, *values[axis:]

    def _output(self, role: str, dtype: np.dtype) -> _Output:
        job = self.result.job
        extra = (len(job.model.classes),) * (role == PROBABILITIES)
        shape = self._fitted(extra, job.source.shape, 1)
        output = self._outputs.get(role)
        if output is None or (output.pieces.shape, output.pieces.dtype) != (shape, dtype):
            output = self._outputs[role] = _Output(Pieces(shape, dtype, _whole(role, job)))
        output.pieces.compute = _whole(role, job)
        return output

    def _show(self, role: str, classes: Classes) -> None:
        output, job = self._outputs[role], self.result.job
        pieces, tiles = output.pieces, self.result.tile_count
        large = math.prod(pieces.shape[-2:]) > _ONE_TEXTURE
        fits = math.prod(pieces.shape) * pieces.dtype.itemsize <= _IN_MEMORY
        style = job.model.classes, dict(classes.colours), dict(classes.names)
        plain = tiles == 1 or (not large and fits and len(self.finished([role])) == tiles)
        if (
            not plain
            and output.layer is not None
            and output.layer in self._viewer.layers
            and output.style == style
        ):
            output.layer.refresh(extent=False)
            return
        data = pieces.read() if plain else Tiled.pyramid(pieces) if large else Tiled(pieces)
        where, ids = replace(self.placement, channel_axis=None), job.model.classes
        colours = {label: classes.colour(label) for label in ids}
        if role == SEGMENTATION:
            layer = show_labels(self._viewer, role, data, where, classes.colours | colours)
            layer.editable = plain
        elif role == PROBABILITIES:
            names = [classes.name(label) for label in ids]
            notes = {"classes": ids, "colours": colours, "found": bool(self.result.discovery)}
            layer = show_planes(self._viewer, role, data, where, names, (0, 1), **notes)
        else:
            layer = show_image(self._viewer, role, data, where, (0, 0.5))
        output.layer, output.style = None if plain else layer, style


def _whole(role: str, job: Job) -> Callable[[], np.ndarray]:
    if role == UNCERTAINTY:
        return lambda: uncertainty(job.probabilities())
    return job.labels if role == SEGMENTATION else job.probabilities
