"""The papers' methods, as published."""

from napari_texseg.pipeline.method import Method
from napari_texseg.stages import classifiers, clusterers, features, smoothers, solvers

PAPERS = {
    "hsiao": Method(
        features=(features.Laws(),),
        smoother=smoothers.Quadrant(),
        classifier=classifiers.Bayes(),
        clusterer=clusterers.Forgy(),
        solver=solvers.Peleg(),
    ),
}
