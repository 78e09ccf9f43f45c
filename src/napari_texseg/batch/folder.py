"""The output folder, and the records of what a batch wrote there.

A record says which image an output is of, what it was made with, and what its bytes were. So a
rerun knows what is done, and a file that is not exactly as we left it is never replaced.
"""

import collections
import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import locket

from napari_texseg.batch.inputs import real, stem_of
from napari_texseg.batch.results import Result
from napari_texseg.io.images import is_zarr
from napari_texseg.io.tables import write_csv
from napari_texseg.stages.settings import Settings

TABLE = "areas.csv"

_HASHED_BYTES = 256 * 2**20


def stamp(path: Path) -> str:
    """Changes when a file or a zarr folder does: by content or, if it is large, by date."""
    files = sorted(at for at in (path.rglob("*") if is_zarr(path) else [path]) if at.is_file())
    states = [file.stat() for file in files]
    small, digest = sum(state.st_size for state in states) <= _HASHED_BYTES, hashlib.sha256()
    for file, state in zip(files, states, strict=True):
        digest.update(f"{file.relative_to(path).as_posix()!a} {state.st_size} ".encode())
        digest.update(file.read_bytes() if small else b"%d" % state.st_mtime_ns)
    return digest.hexdigest()


class Record(Settings, frozen=True):
    image: Path  # in full
    image_stamp: str
    recipe: str  # a digest of the model, the options and the strokes
    stamps: dict[str, str]  # of the outputs, by file name
    result: Result


def earlier_results(output: Path) -> list[Result]:
    """What batches have left in a folder, with full paths. Nothing is locked or written."""
    folder = Folder(real(output), ())
    results = (folder.kept(record).but(path=record.image) for record in folder.records.values())
    return [result for result in results if "labels" in result.outputs]


class Folder:
    """Use `Folder.claimed`, so that only one batch writes there at a time."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path, self._own = path, path / ".texseg"
        self._scratch, self._table_stamp = self._own / "unfinished", self._own / "table"
        self._inputs = {real(given) for given in inputs}
        self.records: dict[str, Record] = {}
        for file in sorted(self._own.glob("*.json")):
            with contextlib.suppress(ValueError):  # then its outputs are not ours
                self.records[file.stem] = Record.model_validate(json.loads(file.read_bytes()))

    @classmethod
    @contextlib.contextmanager
    def claimed(cls, path: Path, inputs: Iterable[Path]) -> Iterator["Folder"]:
        if path.is_file() or any(map(is_zarr, (real(path), *real(path).parents))):
            raise ValueError(
                f"{path} is a file, or part of an image. Name a folder for the outputs."
            )
        (path / ".texseg").mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locket.lock_file(real(path) / ".texseg/lock", timeout=0))
            except locket.LockError as error:
                raise ValueError(
                    f"Another batch is writing to {path}. Wait for it, or choose another folder."
                ) from error
            folder = cls(path, inputs)
            folder._check_table()
            stack.callback(shutil.rmtree, folder._scratch, ignore_errors=True)
            yield folder

    def without_outputs(self, paths: Sequence[Path]) -> list[Path]:
        """A pattern such as *.tif also matches what an earlier run left beside the images."""
        here = real(self.path)
        written = {here / name for record in self.records.values() for name in record.stamps}
        return [path for path in paths if real(path) not in written]

    def names(self, images: Sequence[Path]) -> dict[Path, str]:
        """A stem for each image's outputs: its last one, or the shortest that is its alone."""
        known = {record.image: name for name, record in self.records.items()}
        taken = {name.casefold(): record for name, record in self.records.items()}
        choices = {image: _stems(real(image), stem_of(image)) for image in images}
        uses = collections.Counter(s.casefold() for stems in choices.values() for s in set(stems))

        def free(stem: str, image: Path) -> bool:
            record = taken.get(stem.casefold())
            return uses[stem.casefold()] == 1 and (record is None or _moved(record, image))

        return {
            image: known.get(real(image))
            or next((stem for stem in stems if free(stem, image)), stems[-1])
            for image, stems in choices.items()
        }

    def finished(self, name: str, image_stamp: str, recipe: str) -> Result | None:
        """What is kept of the same work, if it was done before."""
        record = self.records.get(name)
        if not record or (record.image_stamp, record.recipe) != (image_stamp, recipe):
            return None
        return self.kept(record)

    def kept(self, record: Record) -> Result:
        """A record's result, with those of its outputs that are still intact."""
        outputs = {kind: self.path / at.name for kind, at in record.result.outputs.items()}
        intact = {kind: at for kind, at in outputs.items() if _is(at, record.stamps.get(at.name))}
        return record.result.but(outputs=intact, reused=True)

    def scratch(self) -> Path:
        """An empty folder for unfinished outputs."""
        if self._scratch.exists():
            shutil.rmtree(self._scratch)
        self._scratch.mkdir()
        return self._scratch

    def holds(self, name: str) -> bool:
        """Whether an earlier run left outputs under this stem."""
        return any((self.path / file).exists() for file in self._stamps(name))

    def check(self, name: str, files: Iterable[str]) -> None:
        """Refuse to write these files if that would lose anything."""
        for file in files:
            self._check(self.path / file, self._stamps(name).get(file))

    def publish(self, name: str, image_stamp: str, recipe: str, result: Result) -> Result:
        """Move a result's outputs out of the scratch folder, in place of the earlier ones."""
        stamps = {file.name: stamp(file) for file in result.outputs.values()}
        self.check(name, stamps)
        self._drop_table()
        for file, old in self._stamps(name).items():
            if _is(self.path / file, old) and real(self.path / file) not in self._inputs:
                (self.path / file).rename(self._scratch / f"old {file}")
        outputs = {kind: self.path / file.name for kind, file in result.outputs.items()}
        record = Record(
            image=real(result.path),
            image_stamp=image_stamp,
            recipe=recipe,
            stamps=stamps,
            result=result.but(outputs=outputs),
        )
        # The record comes first: an output without one would be taken for the user's.
        # Unlike pydantic, json can write a name whose bytes are in no known encoding.
        (self._scratch / "record").write_text(json.dumps(record.model_dump(), default=str))
        (self._scratch / "record").replace(self._own / f"{name}.json")
        self.records[name] = record
        for file in stamps:
            (self._scratch / file).rename(self.path / file)
        return record.result

    def write_table(self, rows: Iterable[Mapping[str, object]]) -> None:
        scratch = self.scratch() / TABLE
        write_csv(scratch, rows)
        self._drop_table()
        self._table_stamp.write_text(stamp(scratch))
        scratch.rename(self.path / TABLE)

    def _drop_table(self) -> None:
        """It goes with the first output that it does not describe."""
        self._check_table()
        (self.path / TABLE).unlink(missing_ok=True)

    def _check_table(self) -> None:
        known = self._table_stamp.read_text() if self._table_stamp.exists() else None
        self._check(self.path / TABLE, known)

    def _check(self, target: Path, known: str | None) -> None:
        if real(target) in self._inputs:
            raise ValueError(f"{target} is an input, so it stays. Choose another output folder.")
        if os.path.lexists(target) and not _is(target, known):
            why = "has changed since texseg wrote it" if known else "was not written by a batch"
            raise ValueError(f"{target} {why}. Move it away, or choose another output folder.")

    def _stamps(self, name: str) -> dict[str, str]:
        return self.records[name].stamps if name in self.records else {}


def _is(path: Path, known: str | None) -> bool:
    return known is not None and path.exists() and stamp(path) == known


def _moved(record: Record, image: Path) -> bool:
    return not record.image.exists() and _is(image, record.image_stamp)


def _stems(image: Path, stem: str) -> list[str]:
    unique = hashlib.sha256(os.fsencode(image)).hexdigest()[:8]
    return [stem, f"{image.parent.name}_{stem}", f"{stem}_{image.suffix[1:]}", f"{stem}_{unique}"]
