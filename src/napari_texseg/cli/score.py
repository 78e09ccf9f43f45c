"""`texseg score`."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from napari_texseg.cli.messages import plainly, say


def score(
    results: Annotated[
        list[Path], typer.Argument(metavar="LABELS", help="Label images, or folders of them.")
    ],
    truth: Annotated[
        list[Path],
        typer.Option(
            "--truth",
            "-t",
            metavar="PATH",
            help="The right labels, with 0 where they are not known: a file for each result, in "
            "order, or a folder of them named after the results.",
        ),
    ],
    strokes: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Leave out the pixels that were trained on."),
    ] = None,
    match: Annotated[
        bool, typer.Option("--match", help="First match clusters to classes, one to one.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the scores to a new CSV file.")
    ] = None,
) -> None:
    """Compare labels with the truth.

    It gives the share of wrong pixels, and each class's intersection over union.
    """
    with plainly():
        from napari_texseg.batch.inputs import NOT_LABELS, find_images, paired
        from napari_texseg.batch.scoring import Score
        from napari_texseg.io.images import read_labels
        from napari_texseg.io.tables import write_csv

        if output and output.exists():
            raise ValueError(f"{output} exists already. Delete it, or choose another name.")
        files = find_images(results, skip=NOT_LABELS)
        truths = paired(files, truth, role="truth")
        painted = paired(files, strokes) if strokes else {}
        rows: list[dict[str, object]] = []
        totals = []
        for file in files:
            try:
                if file not in truths:
                    raise ValueError("No truth is named after it.")
                given = (file, truths[file], painted.get(file))
                found = Score.of(*(path and read_labels(path) for path in given))
            except ValueError as error:
                say(f"{file}: FAILED. {error}")
                continue
            found = found.matched() if match else found
            overlaps = found.overlaps
            wrong, overlap = found.wrong, fmean(overlaps.values())
            each = ", ".join(f"{label}: {value:.1%}" for label, value in overlaps.items())
            typer.echo(f"{file}: {wrong:.2%} wrong, mean IoU {overlap:.1%} ({each})")
            by_class = {f"iou_{label}": value for label, value in overlaps.items()}
            rows.append({"file": str(file), "wrong": wrong, "mean_iou": overlap, **by_class})
            totals.append((wrong, overlap))
        if len(totals) > 1:
            wrong, overlap = map(fmean, zip(*totals, strict=True))
            typer.echo(f"Mean of {len(totals)}: {wrong:.2%} wrong, mean IoU {overlap:.1%}")
            rows.append({"file": "(mean)", "wrong": wrong, "mean_iou": overlap})
        if output and rows:
            write_csv(output, rows)
        if len(totals) < len(files):
            raise typer.Exit(1)
