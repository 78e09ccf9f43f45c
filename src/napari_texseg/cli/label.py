"""`texseg predict` and `texseg segment`."""

from pathlib import Path
from typing import Annotated

import typer

from napari_texseg.cli import parameters as p
from napari_texseg.cli.messages import plainly


def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A file from `texseg fit`, Python or the dock.")],
    inputs: p.Images,
    output: p.Folder,
    labels: p.Labels = None,
    probabilities: p.Probabilities = False,
    overlay: p.Overlay = False,
    zarr: p.Zarr = False,
    changes: p.Changes = None,
    iterations: p.Iterations = None,
    channel_axis: p.ChannelAxis = None,
    spatial_dims: p.SpatialDims = None,
    spacing: p.Spacing = None,
    unit: p.Unit = None,
    mask: p.Mask = None,
    tile: p.Tile = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Label images with a model. Run it again to finish an interrupted batch."""
    with plainly():
        from napari_texseg.cli.batch import run_batch
        from napari_texseg.cli.methods import changed
        from napari_texseg.io.model_file import read_model

        trained = read_model(model)
        method = changed(trained.method, changes, iterations)
        if method.but(solver=trained.method.solver) != trained.method:
            raise ValueError("Only the solver of a model can be changed. Fit again for the rest.")
        run_batch(inputs, labels, output, trained.but(method=method), scheduler, context.params)


def segment(
    context: typer.Context,
    inputs: p.Images,
    output: p.Folder,
    labels: p.Labels = None,
    n_classes: p.NClasses = None,
    probabilities: p.Probabilities = False,
    overlay: p.Overlay = False,
    zarr: p.Zarr = False,
    method: p.MethodName = "default",
    changes: p.Changes = None,
    iterations: p.Iterations = None,
    channel_axis: p.ChannelAxis = None,
    spatial_dims: p.SpatialDims = None,
    spacing: p.Spacing = None,
    unit: p.Unit = None,
    mask: p.Mask = None,
    tile: p.Tile = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Label each image by itself, without a model.

    Its classes come from its strokes, or are found.
    """
    with plainly():
        from napari_texseg.batch.options import Afresh
        from napari_texseg.cli.batch import run_batch
        from napari_texseg.cli.methods import changed, method_of

        afresh = Afresh(method=changed(method_of(method), changes, iterations), n_classes=n_classes)
        run_batch(inputs, labels, output, afresh, scheduler, context.params)
