"""Which files a batch takes, and which label file goes with which image."""

import collections
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from napari_texseg.io import strokes_file
from napari_texseg.io.images import SUFFIXES, is_zarr

NOT_LABELS = ("probabilities", "overlay")
NOT_IMAGES = ("labels", "strokes", "truth", *NOT_LABELS)
"""The kinds of file that lie beside an image, as `<stem>.<kind>.<suffix>`."""

_ROLES = re.compile(r"([._ -](image|labels?|strokes|truth|mask|gt))*$")


def find_images(
    paths: Iterable[Path], skip: Collection[str] = NOT_IMAGES, suffixes: Collection[str] = SUFFIXES
) -> list[Path]:
    """Each file once, and each folder's images in natural order, less the kinds to `skip`.

    A folder without images stays in the list, so that it is reported like any unreadable file.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        images = [
            child
            for child in (path.iterdir() if _is_folder(path) else ())
            if child.suffix.lower() in suffixes
            and not child.name.startswith(".")
            and Path(stem_of(child)).suffix[1:].lower() not in skip
        ]
        for image in sorted(images, key=_natural) or [path]:
            found.setdefault(real(image), image)
    return list(found.values())


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links to fail when it is read."""
    return Path(os.path.realpath(path))


def stem_of(path: Path) -> str:
    return re.sub(r"(?i)\.ome$", "", path.stem)


def paired(
    images: Sequence[Path], given: Sequence[Path], role: str = "strokes"
) -> dict[Path, Path]:
    """Each image's label file: in order if files are `given`, and by name if a folder is.

    For `a.png` that is `a.png.texstrokes`, `a_labels.png`, `a.tif` or the like; of several, the
    one that ends in `role`. Images that a folder has nothing for are left out.
    """
    if not any(map(_is_folder, given)):
        if len(given) != len(images):
            raise ValueError(
                f"There are {len(images)} image(s) and {len(given)} label file(s). Give one for "
                "each image, in the same order, or a folder of them named after the images."
            )
        return dict(zip(images, given, strict=True))
    by_subject = collections.defaultdict(list)
    for file in find_images(given, NOT_LABELS, (*SUFFIXES, strokes_file.SUFFIX)):
        by_subject[_parts(file)[0]].append(file)
    pairs: dict[Path, Path] = {}
    for image in images:
        named = by_subject[image.name.casefold()] + by_subject[_parts(image)[0]]
        found = [file for file in named if _may_label(file, image)]
        found = [file for file in found if _parts(file)[1].endswith(role)] or found
        if len(found) > 1:
            raise ValueError(
                f"Both {found[0]} and {found[1]} could belong to {image}. Name the files in order."
            )
        if found:
            pairs[image] = found[0]
    # Where images and labels share a folder, the labels were listed as images too.
    partners = {real(partner) for partner in pairs.values()}
    pairs = {image: partner for image, partner in pairs.items() if real(image) not in partners}
    for partner, uses in collections.Counter(pairs.values()).items():
        if uses > 1:
            raise ValueError(f"{partner} could belong to {uses} images. Name the files in order.")
    if not pairs:
        raise ValueError(f"No file in {given[0]} is named after an image such as {images[0].name}.")
    return pairs


def without(images: Sequence[Path], others: Iterable[Path | None]) -> list[Path]:
    """The images, less a mask or label files that were swept up with them."""
    known = {real(other) for other in others if other}
    return [image for image in images if real(image) not in known] or list(images)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not is_zarr(path)


def _may_label(file: Path, image: Path) -> bool:
    """Beside its image, a label file must say what it is."""
    file, image, roles = real(file), real(image), _parts(file)[1]
    if file == image or roles.endswith("image"):
        return False
    return bool(roles) or file.parent != image.parent


def _parts(path: Path) -> tuple[str, str]:
    """What a file is of, and the words after that which say what it is."""
    stem = stem_of(path).casefold()
    stem += ".strokes" * (path.suffix.lower() == strokes_file.SUFFIX)
    subject = _ROLES.sub("", stem)
    return subject, stem[len(subject) :]


def _natural(path: Path) -> tuple[str, str]:
    """Puts 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold()), path.name
