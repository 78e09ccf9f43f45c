"""The batch itself: each file in turn, and then the table."""

from __future__ import annotations

import hashlib
import importlib.metadata
import warnings
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from napari_texseg.batch.folder import Folder, stamp
from napari_texseg.batch.inputs import without
from napari_texseg.batch.labelling import Labelling, file_names
from napari_texseg.batch.options import Afresh, Options, read_strokes
from napari_texseg.batch.results import Advanced, Result, Started, table
from napari_texseg.io.errors import sentence
from napari_texseg.io.images import read_image, read_mask
from napari_texseg.pipeline.source import Array
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Trained

if TYPE_CHECKING:
    from distributed import Client

Drawn = Strokes | Array | Path

_PACKAGE = Path(__file__).parents[1]


def run(
    images: Iterable[Path],
    output: Path,
    model: Trained | Afresh,
    options: Options | None = None,
    *,
    strokes: Mapping[Path, Drawn] | None = None,
    client: Client | None = None,
) -> Generator[Started | Advanced | Result, None, None]:
    """Label image files into a folder, skipping those that the same work has finished.

    A file that fails gives a `Result` with an error, and the rest go on. Closing the generator
    stops the batch, and keeps what is finished. `strokes` on an image are pinned, as in the viewer.
    """
    images, options, strokes = list(images), options or Options(), strokes or {}
    if options.mask:
        read_mask(options.mask)  # a bad mask is one error, not one for each image
    others = [given for given in (options.mask, *strokes.values()) if isinstance(given, Path)]
    with Folder.claimed(output, [*images, *others]) as folder:
        batch, results = _Batch(folder, model, options, _recipe(model, options), client), []
        stems = folder.names(without(folder.without_outputs(images), others))
        for number, (path, name) in enumerate(stems.items(), 1):
            yield Started(path, number, len(stems))
            try:
                if strokes and path not in strokes and isinstance(model, Afresh):
                    raise ValueError("It has no strokes. Fit a model to label it like the others.")
                result = yield from batch.label(path, name, strokes.get(path))
            except Exception as error:
                stale = " Its earlier outputs are unchanged." if folder.holds(name) else ""
                result = Result(path=path, error=sentence(error) + stale)
            results.append(result)
            yield result
        if not results:
            raise ValueError(f"There is no image to label, other than the outputs in {output}.")
        # Clusters of different images have nothing in common but their numbers.
        comparable = isinstance(model, Trained) or bool(strokes)
        names = model.names if isinstance(model, Trained) else {}
        folder.write_table(table(results, names, mean=comparable))


@dataclass(frozen=True)
class _Batch:
    folder: Folder
    model: Trained | Afresh
    options: Options
    recipe: str
    client: Client | None

    def label(self, path: Path, name: str, drawn: Drawn) -> Generator[Advanced, None, Result]:
        folder, options = self.folder, self.options
        image_stamp, recipe = stamp(path), self.recipe + _digest_of(drawn)
        done = folder.finished(name, image_stamp, recipe)
        if done and done.outputs.keys() >= set(options.kinds):
            return done.but(path=path)
        if done:  # what was asked for before is still wanted
            options = options.but(**dict.fromkeys(done.outputs.keys() - {"labels"}, True))
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            image = read_image(path)
            source = options.source(image)
            if isinstance(drawn, Path):
                drawn = read_strokes(drawn, source)
            elif drawn is not None and not isinstance(drawn, Strokes):
                drawn = Strokes.of(drawn, source.shape)
            labelling = Labelling(image, source, drawn, self.model, options)
        files = file_names(name, source.shape, len(labelling.classes), options)
        folder.check(name, files.values())
        scratch = folder.scratch()
        unfinished = {kind: scratch / file for kind, file in files.items()}
        result = yield from labelling.write(path, unfinished, self.client)
        # In the dock, napari's warnings on other threads are caught too.
        ours = [note for note in notes if Path(note.filename).is_relative_to(_PACKAGE)]
        told = dict.fromkeys(str(note.message) for note in ours if note.category is UserWarning)
        empty = [] if result.shares else ["Every pixel is masked, NaN or infinite."]
        return folder.publish(name, image_stamp, recipe, result.but(notes=[*told, *empty]))


def _recipe(model: Trained | Afresh, options: Options) -> str:
    """A digest of all that decides the outputs, other than the image and its strokes."""
    parts = (
        importlib.metadata.version("napari-texseg"),
        model.model_dump_json(),
        options.model_dump_json(exclude={"mask", "probabilities", "overlay"}),
        _digest_of(options.mask),
    )
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _digest_of(drawn: Drawn) -> str:
    if drawn is None or isinstance(drawn, Path):
        return stamp(drawn) if drawn else ""
    strokes = drawn if isinstance(drawn, Strokes) else Strokes.of(drawn, tuple(drawn.shape))
    return hashlib.sha256(strokes.positions.tobytes() + strokes.labels.tobytes()).hexdigest()
