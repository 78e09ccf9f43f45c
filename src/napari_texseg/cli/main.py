"""The commands of `texseg`."""

import atexit
import gc

import typer

from napari_texseg.cli.demo import demo
from napari_texseg.cli.fit import fit
from napari_texseg.cli.label import predict, segment
from napari_texseg.cli.score import score
from napari_texseg.cli.settings import settings

app = typer.Typer(
    help="Segment images by texture, from a few strokes or none.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, fit, predict, segment, score, settings):
    app.command()(command)


def main() -> None:
    # A third of a short run would go on searching the libraries' own objects for garbage.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    app()
