"""A trained model, ready for new images."""

import os
from pathlib import Path
from typing import Unpack

from napari_texseg.api.inputs import Reading, read
from napari_texseg.io.model_file import read_model, write_model
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.presets import as_method
from napari_texseg.pipeline.source import Array
from napari_texseg.pipeline.trained import Trained


class Model(Trained, frozen=True):
    """What `fit` learns and `load` reads. It never changes: `but` gives a changed copy."""

    @classmethod
    def of(cls, trained: Trained) -> "Model":
        return cls.model_construct(**dict(trained))

    def predict(
        self,
        image: object,
        labels: object = None,
        *,
        iterations: int | None = None,
        tile: int | None = None,
        **reading: Unpack[Reading],
    ) -> Array:
        """Label an image.

        Parameters
        ----------
        image : array or Image layer
            A dask or zarr array gives a lazy dask array.
        labels : array, Labels layer or Shapes layer, optional
            Strokes on this image, which the default method keeps as painted.
        iterations : int, optional
            The number of spatial steps, in place of the model's.
        tile : int, optional
            The width of the tiles in pixels. By default it is chosen to bound the memory.
        **reading
            `channel_axis`, `spatial_dims`, `spacing` and `mask`, as for `segment`.

        Returns
        -------
        array
            Ids from `classes`, in the image's shape without its channels; 0 where it is not valid.
        """
        return labels_of(self._job(image, labels, iterations, reading), tile)

    def predict_proba(
        self,
        image: object,
        labels: object = None,
        *,
        iterations: int | None = None,
        tile: int | None = None,
        **reading: Unpack[Reading],
    ) -> Array:
        """Like `predict`, but gives each class's probability, along a new first axis."""
        job = self._job(image, labels, iterations, reading)
        if not job.source.lazy:
            return job.probabilities(tile)
        from napari_texseg.pipeline.lazy import lazy_probabilities

        return lazy_probabilities(job, tile)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model as JSON. The suffix `.texseg` lets napari open it."""
        return write_model(self, path)

    def _job(self, image: object, labels: object, iterations: int | None, reading: Reading) -> Job:
        model = self.model_copy(update={"method": as_method(self.method, iterations)})
        return Job(model, *read(image, labels, Cache(0), **reading))


def labels_of(job: Job, tile: int | None) -> Array:
    """Lazy labels for a lazy image, and an array for an array."""
    if not job.source.lazy:
        return job.labels(tile)
    from napari_texseg.pipeline.lazy import lazy_labels  # dask is slow to load

    return lazy_labels(job, tile)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Nothing in the file is ever run."""
    return Model.of(read_model(path))
