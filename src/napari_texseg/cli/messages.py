"""What the commands say on standard error. Results go to standard output, or to files."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import typer


def say(text: str) -> None:
    typer.echo(text, err=True)


@contextlib.contextmanager
def plainly() -> Iterator[None]:
    """Show warnings and bad input as sentences, without a traceback."""
    from napari_texseg.io.errors import sentence

    logging.getLogger("tifffile").addHandler(logging.NullHandler())
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.filterwarnings("ignore", "Sending large graph")  # a small image, to a cluster
        warnings.showwarning = lambda message, *_: say(f"Note: {message}")
        try:
            yield
        except (ValueError, TypeError, OSError, MemoryError) as error:
            say(f"Error: {sentence(error)}")
            raise typer.Exit(1) from error


@contextlib.contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file in an error."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from error
