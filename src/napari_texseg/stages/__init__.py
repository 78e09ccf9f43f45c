"""The algorithms. Each folder is a family of stages, and they share the files beside them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, {"classifiers", "clusterers", "features", "reducers", "smoothers", "solvers"}
)
