"""`texseg fit`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from napari_texseg.cli import parameters as p
from napari_texseg.cli.messages import about, plainly, say

if TYPE_CHECKING:
    from napari_texseg.pipeline.trained import Trained


def fit(
    context: typer.Context,
    inputs: p.Images,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write (.texseg).")
    ],
    labels: p.Labels = None,
    names: Annotated[
        list[str] | None, typer.Option("--name", metavar="ID=NAME", help="Name a class.")
    ] = None,
    base: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Train this model further.")
    ] = None,
    method: p.MethodName = "default",
    changes: p.Changes = None,
    iterations: p.Iterations = None,
    n_classes: p.NClasses = None,
    channel_axis: p.ChannelAxis = None,
    spatial_dims: p.SpatialDims = None,
    spacing: p.Spacing = None,
    unit: p.Unit = None,
    mask: p.Mask = None,
) -> None:
    """Train a model on images and their strokes.

    Without --labels, it finds the classes of one image.
    """
    with plainly():
        from napari_texseg.api.segmentation import fit_sources
        from napari_texseg.batch.inputs import find_images, paired, without
        from napari_texseg.batch.options import FileReading, read_strokes
        from napari_texseg.cli.methods import changed, method_of
        from napari_texseg.io.images import read_image
        from napari_texseg.io.model_file import read_model, write_model
        from napari_texseg.pipeline.cache import Cache

        _check_output(output, base)
        if base and (method != "default" or changes or iterations is not None):
            raise ValueError("A model that is trained further keeps its method and settings.")
        chosen, named = changed(method_of(method), changes, iterations), _named(names or [])
        reading = FileReading(**{name: context.params[name] for name in FileReading.model_fields})
        images, cache = without(find_images(inputs), [mask]), Cache()
        partners = paired(images, labels) if labels else {}
        sources, strokes = [], []
        for image in without(images, partners.values()):
            if labels and image not in partners:
                say(f"Note: {image} has no labels, so it is left out.")
                continue
            with about(image):
                sources.append(reading.source(read_image(image), cache))
                if labels:
                    strokes.append(read_strokes(partners[image], sources[-1]))
        known = read_model(base) if base else None
        model = fit_sources(sources, strokes or None, chosen, n_classes, known)
        if unknown := named.keys() - set(model.classes):
            raise ValueError(f"There is no class {min(unknown)} to name, only {model.classes}.")
        write_model(_dressed(model, partners.values(), named), output)
        classes = ", ".join(map(str, model.classes))
        say(f"Learned classes {classes} from {len(sources)} image(s), and wrote {output}.")


def _dressed(model: "Trained", files: Iterable[Path], named: dict[int, str]) -> "Trained":
    """With the names and colours that a dock saved with the strokes, and then the typed names."""
    from napari_texseg.io.strokes_file import SUFFIX, read_strokes

    names, colours = dict(model.names), dict(model.colours)
    for saved in (read_strokes(file) for file in files if file.suffix.lower() == SUFFIX):
        names |= {at: name for at, name in saved.names.items() if at in model.classes}
        colours |= {at: colour for at, colour in saved.colours.items() if at in model.classes}
    return model.but(names=names | named, colours=colours)


def _named(names: list[str]) -> dict[int, str]:
    pairs = [[part.strip() for part in name.partition("=")[::2]] for name in names]
    if not all(label.isdecimal() and name for label, name in pairs):
        raise ValueError("Name a class by its id, as in --name 1=Gland.")
    return {int(label): name for label, name in pairs}


def _check_output(output: Path, base: Path | None) -> None:
    """Only an earlier model may be replaced, and never the one that is read."""
    from napari_texseg.io.model_file import read_model

    if not output.parent.is_dir():
        raise ValueError(f"There is no folder {output.parent}. Make it first.")
    if not output.exists():
        return
    if base and output.samefile(base):
        raise ValueError(f"{output} is an input, so it stays. Choose another name.")
    try:
        read_model(output)
    except (ValueError, OSError) as error:
        raise ValueError(f"{output} exists, and is not a model. Choose another name.") from error
