"""`texseg settings`."""

from pathlib import Path
from typing import Annotated

import typer

from napari_texseg.cli import parameters as p
from napari_texseg.cli.messages import plainly


def settings(
    method: p.MethodName = "default",
    changes: p.Changes = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write them to a new JSON file.")
    ] = None,
) -> None:
    """List a method's settings, or write them to a file for --method."""
    with plainly():
        from napari_texseg.cli.methods import changed, listing, method_of
        from napari_texseg.io.atomic import replacing

        chosen = changed(method_of(method), changes, None)
        if output is None:
            for key, value, description in listing(chosen):
                typer.echo(f"{key}={value}\n    {description}")
        elif output.exists():
            raise ValueError(f"{output} exists already. Delete it, or choose another name.")
        else:
            with replacing(output) as scratch:
                scratch.write_text(chosen.model_dump_json(indent=2) + "\n", encoding="utf-8")
