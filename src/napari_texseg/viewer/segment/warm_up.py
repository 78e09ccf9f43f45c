"""Compiles or loads the default method's kernels while the user is still painting."""

import functools
from collections.abc import Iterator
from concurrent import futures

from napari_texseg import samples
from napari_texseg.api.segmentation import segment
from napari_texseg.viewer.reports import Progress

_TEXT = "Getting ready. The first time, this compiles for a while. You can paint meanwhile."


def warm_up() -> Iterator[Progress]:
    """Wait until they are ready. Compiling has a thread of its own, as it cannot be interrupted."""
    while futures.wait([_started()], timeout=0).not_done:
        yield Progress(_TEXT)
        futures.wait([_started()], timeout=0.1)


@functools.cache
def _started() -> futures.Future:
    pool = futures.ThreadPoolExecutor(1, "texseg-warm-up")
    sample = samples.load("mosaic")
    future = pool.submit(segment, sample.image[::2, ::2], sample.strokes[::2, ::2])
    pool.shutdown(wait=False)
    return future
