"""The entries of File > Open Sample."""

from typing import Any

from napari.utils import DirectLabelColormap

from napari_texseg import samples
from napari_texseg.io.colours import class_colour
from napari_texseg.pipeline.limits import MAX_CLASSES

LayerData = tuple[Any, dict[str, Any], str]


def mosaic() -> list[LayerData]:
    return sample_layers("mosaic")


def shapes() -> list[LayerData]:
    return sample_layers("shapes")


def tissue() -> list[LayerData]:
    return sample_layers("tissue")


def sample_layers(name: str) -> list[LayerData]:
    """The image, its hidden truth if it has one, and on top the example strokes."""
    sample = samples.load(name)

    def labels(data: object, part: str, **options: object) -> LayerData:
        colours: dict[Any, Any] = {n: class_colour(n) for n in range(1, MAX_CLASSES + 1)}
        colormap = DirectLabelColormap(color_dict=colours | {None: "transparent"})
        metadata = {"class_names": dict(sample.names)}
        options |= {"name": f"{name} {part}", "colormap": colormap, "metadata": metadata}
        return data, options, "labels"

    layers = [(sample.image, {"name": name, "rgb": sample.channel_axis is not None}, "image")]
    if sample.truth is not None:
        layers.append(labels(sample.truth, "truth", visible=False))
    return [*layers, labels(sample.strokes, "strokes", opacity=1.0)]
