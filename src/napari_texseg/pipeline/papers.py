"""The papers' methods, as published."""

import itertools

from napari_texseg.pipeline.method import Method
from napari_texseg.stages.classifiers.bayes import Bayes
from napari_texseg.stages.classifiers.centroid import Centroid
from napari_texseg.stages.clusterers.coarse import Coarse
from napari_texseg.stages.clusterers.forgy import Forgy
from napari_texseg.stages.clusterers.ohlander import Ohlander
from napari_texseg.stages.features.laws import Laws
from napari_texseg.stages.features.wavelets import Wavelets
from napari_texseg.stages.reducers.canonical import Canonical
from napari_texseg.stages.reducers.stepwise import Stepwise
from napari_texseg.stages.smoothers.quadrant import Quadrant
from napari_texseg.stages.solvers.icm import ICM
from napari_texseg.stages.solvers.relaxation import Peleg

_MASKS = tuple(map("".join, itertools.product(("L5", "E5", "S5", "R5"), repeat=2)))

PAPERS = {
    "hsiao": Method(
        features=(Laws(),),
        smoother=Quadrant(),
        classifier=Bayes(),
        clusterer=Forgy(),
        solver=Peleg(),
    ),
    "laws": Method(
        features=(Laws(masks=_MASKS[1:], window=15),),  # L5L5 measures brightness, not texture
        reducers=(Stepwise(), Canonical()),
        classifier=Centroid(),
        clusterer=Ohlander(),
        solver=Peleg(iterations=0),
    ),
    "schwartz": Method(
        features=(Wavelets(),),
        classifier=Bayes(),
        clusterer=Coarse(),
        solver=ICM(),
    ),
}
