"""The methods that have names."""

from types import MappingProxyType

from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.papers import PAPERS
from napari_texseg.stages import classifiers, clusterers, features, solvers

DEFAULT = Method(
    features=(features.Texture(),),
    classifier=classifiers.Blend(),
    clusterer=clusterers.Merging(),
    solver=solvers.Potts(),
)

METHODS = MappingProxyType({"default": DEFAULT, **PAPERS})


def as_method(method: str | Method, iterations: int | None = None) -> Method:
    """The method of that name, or the one given, with another number of spatial steps if asked."""
    if not isinstance(method, Method):
        if not isinstance(method, str) or method not in METHODS:
            raise ValueError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")
        method = METHODS[method]
    if iterations is None:
        return method
    return method.but(solver=method.solver.but(iterations=iterations))
