"""Phase 1: learn what belongs to the model."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, overload

import numpy as np

from napari_texseg.pipeline.geometry import Geometry
from napari_texseg.pipeline.limits import MAX_FEATURES
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.normalisation import Exposure, Normalisation
from napari_texseg.pipeline.patch import Patch, core_of
from napari_texseg.pipeline.places import Place
from napari_texseg.pipeline.rehearsal import rehearsed
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.tiling import Tiling
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.reducers.base import learn_projection
from napari_texseg.stages.sampling import overall

_SAMPLE_VALUES = 2**24  # feature values that training holds at most, however much is painted


class _Examples(Sequence[Patch]):
    """Hands out fresh patches, so that only the cache holds their pixels."""

    def __init__(self, patches: list[Patch]) -> None:
        self._patches = patches

    def __len__(self) -> int:
        return len(self._patches)

    @overload
    def __getitem__(self, index: int) -> Patch: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Patch]: ...
    def __getitem__(self, index: int | slice) -> Patch | Sequence[Patch]:
        found = self._patches[index]
        return _Examples(found) if isinstance(found, list) else replace(found)


@dataclass(frozen=True)
class Lesson:
    """The settled method and the samples under the strokes: all that comes before `learn`."""

    method: Method
    geometry: Geometry
    normalisation: Normalisation
    samples: Samples
    sheets: Sequence[Patch]  # each painted plane as a survey sees it, if the classifier asks
    base: Trained | None = None

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        strokes: Sequence[Strokes],
        method: Method,
        base: Trained | None = None,
    ) -> Self:
        """Gather the samples. A `base` model's method, geometry and normalisation are kept."""
        ids = tuple(sorted({label for drawn in strokes for label in drawn.ids}))
        method = base.method if base else method
        pairs = [pair for pair in zip(sources, strokes, strict=True) if len(pair[1])]
        if not base and len(ids) > 1 and all(len(drawn.ids) == 1 for _, drawn in pairs):
            method = method.for_prototypes()
        geometry = base.geometry if base else Geometry.of([s for s, _ in pairs], method.volumetric)
        images = [_Painted(geometry.conform(s), drawn, method, geometry) for s, drawn in pairs]
        exposures = [image.exposure() for image in images]
        normalisation = base.normalisation if base else Normalisation.of(exposures)
        patches, numbers = [], []
        sheets: list[Patch] = []
        for image, exposure in zip(images, exposures, strict=True):
            own = normalisation.converted_for(exposure)
            if base:
                own.check_range(exposure)
            for sample, places in image.planes():
                sheet = Patch(image.source, sample, own, geometry.spacing, image.strokes, ids)
                patches += [replace(sheet, places=(place,)) for place in places]
                numbers += [len(sheets)] * len(places)
                sheets.append(sheet)
        examples = _Examples(patches)
        method = method if base else method.adapted(examples)
        names = tuple(method.feature_names(normalisation.channels, geometry.spacing))
        samples = replace(_sampled(examples, numbers, method, ids, len(names)), names=names)
        surveyed = _Examples(sheets if method.classifier.transductive else [])
        if surveyed:
            wholes = [overall(sheet.described(method)) for sheet in surveyed]
            samples = replace(samples, overall=np.array(wholes))
        return cls(method, geometry, normalisation, samples, surveyed, base)

    def learn(self) -> Trained:
        """The model of the samples and, after a rehearsal, of what it finds around them."""
        if not self.sheets:
            return self._learn(self.method, self.samples)
        settled = self.base is not None
        return rehearsed(self._learn, self.method, self.samples, self.sheets, settled=settled)

    def _learn(self, method: Method, samples: Samples) -> Trained:
        base = self.base
        projection = base.projection if base else None
        if method.reducers and not base:
            projection = learn_projection(method.reducers, samples)
        if projection is not None:
            samples = samples.projected(projection)
        learned = method.classifier.learn(samples, base.learned if base else None)
        return Trained(
            method=method if base else method.informed(learned),
            names=base.names if base else {},
            colours=base.colours if base else {},
            geometry=self.geometry,
            normalisation=self.normalisation,
            projection=projection,
            learned=learned,
        )


def fit(
    sources: Sequence[Source],
    strokes: Sequence[Strokes],
    method: Method,
    base: Trained | None = None,
) -> Trained:
    """Learn the painted classes, on top of what `base` knows."""
    ids = {label for drawn in strokes for label in drawn.ids}
    if base and not ids:
        return base
    if not base:
        check_painted(ids)
    return Lesson.of(sources, strokes, method, base).learn()


def check_painted(ids: Collection[int]) -> None:
    if len(ids) < 2:
        raise ValueError(
            f"{'Only one class is' if ids else 'Nothing is'} painted. Paint a stroke on each of at "
            "least two textures, with a different label for each."
        )


class _Painted:
    """One training image."""

    def __init__(
        self, source: Source, strokes: Strokes, method: Method, geometry: Geometry
    ) -> None:
        self.source, self.strokes = source, strokes
        self._tiling = Tiling(source, method, geometry.spacing)
        self._planes = strokes.planes(source.extent)

    def planes(self) -> Iterator[tuple[tuple[Place, ...], list[Place]]]:
        """For each painted plane, its fixed sample and the places that hold its strokes."""
        for plane in self._planes:
            positions = self.strokes.on(plane, self.source.extent).positions
            yield self._tiling.sample([plane]), self._tiling.around(plane, positions)

    def exposure(self) -> Exposure:
        """Of the fixed sample, which new strokes leave alone, unless that misses the specimen."""
        sampled = Exposure.of(self.source, self._tiling.sample(self._planes))
        if self._tiling.small:
            return sampled
        places = [place for _, around in self.planes() for place in around]
        parts = [Exposure.of(self.source, (place,)) for place in places[:: len(places) // 8 + 1]]
        painted = replace(sampled, values=np.concatenate([part.values for part in parts], axis=1))
        if sampled.values.size and painted.values.size:
            return sampled if painted.values.std() < 3 * sampled.values.std() else painted
        return painted if painted.values.size else sampled


def _sampled(
    examples: Sequence[Patch], numbers: list[int], method: Method, ids: tuple[int, ...], count: int
) -> Samples:
    if count > MAX_FEATURES:
        raise ValueError(
            f"These settings give {count} features, and the limit is {MAX_FEATURES}. "
            "Use fewer channels or fewer features."
        )
    most = max(_SAMPLE_VALUES // (count * len(ids) * len(examples)), 16)
    parts, widen = [], method.classifier.transductive
    for number, patch in zip(numbers, examples, strict=True):
        (place,) = patch.places
        painted = patch.painted if place.core == place.window else patch.painted * core_of(place)
        parts.append(
            Samples.under(painted, patch.described(method), ids, most, number, widen=widen)
        )
    samples = Samples.joined(parts)
    counts = np.bincount(samples.classes, minlength=len(ids))
    if not counts.all():
        raise ValueError(
            f"Class {ids[counts.argmin()]} is painted only on pixels that are masked, NaN or "
            "infinite. Paint it where the image has values."
        )
    return samples
