"""A batch in a terminal: progress, a line for each file, and a summary."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer
from rich import progress
from rich.console import Console

from napari_texseg.batch.folder import TABLE
from napari_texseg.batch.inputs import find_images, paired, without
from napari_texseg.batch.options import Afresh, Options
from napari_texseg.batch.results import Advanced, Result, Started, mean_shares
from napari_texseg.batch.run import run
from napari_texseg.cli.messages import say
from napari_texseg.pipeline.trained import Trained

_LOGGED_STEPS = 20  # lines of progress for a large image, where there is no terminal


def run_batch(
    inputs: list[Path],
    labels: list[Path] | None,
    output: Path,
    model: Trained | Afresh,
    scheduler: str | None,
    parameters: Mapping[str, Any],
) -> None:
    options = Options(**{name: parameters[name] for name in Options.model_fields})
    images = without(find_images(inputs), [options.mask])
    strokes = paired(images, labels) if labels else {}
    with (
        _connected(scheduler) as client,
        contextlib.closing(
            run(images, output, model, options, strokes=strokes, client=client)
        ) as events,
    ):
        results = list(_shown(events))
    if isinstance(model, Trained):
        for label, (share, low, high, _) in mean_shares(results).items():
            interval = "" if low is None else f" (95% confidence: {low:.1%} to {high:.1%})"
            typer.echo(f"{model.names.get(label, f'Class {label}')}: {share:.1%}{interval}")
    failed = sum(result.error is not None for result in results)
    say(f"Labelled {len(results) - failed} of {len(results)} image(s). See {output / TABLE}.")
    if failed:
        raise typer.Exit(1)


def _connected(address: str | None) -> contextlib.AbstractContextManager[Any]:
    if address is None:
        return contextlib.nullcontext()
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError('A cluster needs `pip install "napari-texseg[cluster]"`.') from error
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        say(f"Note: the scheduler at {address} has no workers yet, so the batch waits for some.")
    return client


def _shown(events: Iterator[Started | Advanced | Result]) -> Iterator[Result]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    live = console.is_interactive
    with progress.Progress(*columns, console=console, transient=True, disable=not live) as bars:
        everything, current = bars.add_task("All images"), bars.add_task("")
        for event in events:
            if isinstance(event, Started):
                place = f"[{event.number}/{event.total}] {event.path}:"
                bars.update(everything, completed=event.number - 1, total=event.total)
                bars.reset(current, description=event.path.name)
            elif isinstance(event, Advanced):
                bars.update(current, completed=event.done, total=event.total)
                every = event.total // _LOGGED_STEPS
                if not live and every and event.done % every == 0:
                    console.print(f"{place} {event.done} of {event.total} tiles")
            else:
                console.print(place, _outcome(event))
                yield event


def _outcome(result: Result) -> str:
    if result.error:
        return f"FAILED. {result.error}"
    unlike = ["It is unlike the training images, so check it."] if result.unlike else []
    verb = "already done:" if result.reused else "wrote"
    return " ".join([f"{verb} {result.outputs['labels'].name}.", *unlike, *result.notes])
