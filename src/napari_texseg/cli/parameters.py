"""The parameters that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Images = Annotated[
    list[Path],
    Argument(metavar="INPUT", help="PNG, JPEG, TIFF or OME-Zarr images, or folders of them."),
]
Labels = Annotated[
    list[Path] | None,
    Option(
        "--labels",
        "-l",
        metavar="PATH",
        help="Strokes, with 0 where nothing is painted: a label image for each input, in order, "
        "or a folder of them named after the inputs.",
    ),
]
Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
]

MethodName = Annotated[
    str,
    Option(
        "--method",
        "-m",
        metavar="NAME|FILE",
        help="default, hsiao, laws, schwartz, or a JSON file from `texseg settings`.",
    ),
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, as in solver.iterations=10. `texseg settings` lists them.",
    ),
]
Iterations = Annotated[int | None, Option(help="How many spatial steps. 0 leaves them out.")]
NClasses = Annotated[int | None, Option(help="How many classes to find, if there are no labels.")]

ChannelAxis = Annotated[int | None, Option(help="The axis of the channels, if the file lacks it.")]
SpatialDims = Annotated[int | None, Option(help="2 takes a stack plane by plane; 3, as a volume.")]
Spacing = Annotated[
    str | None,
    Option(
        "--spacing",
        "--pixel-size",
        metavar="SIZE",
        help="The pixel size in place of the files', as in 0.5um, or 2x0.5x0.5um for z, y and x.",
    ),
]
Unit = Annotated[str | None, Option(help="The unit of the spacing, such as um.")]
Mask = Annotated[Path | None, Option(help="An image that is black where all inputs are left out.")]

Probabilities = Annotated[bool, Option("--probabilities", help="Write the probabilities too.")]
Overlay = Annotated[bool, Option("--overlay", help="Write a picture of the labels on the image.")]
Zarr = Annotated[bool, Option("--zarr", help="Write OME-Zarr whatever the image's size.")]
Tile = Annotated[int | None, Option(help="The tiles' width. By default it bounds the memory.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the tiles on this dask scheduler's cluster.")
]
