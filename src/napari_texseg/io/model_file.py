"""The model file: versioned, validated JSON."""

import json
import os
from pathlib import Path

import pydantic

from napari_texseg.io.atomic import replacing
from napari_texseg.pipeline.limits import MAX_MODEL_BYTES
from napari_texseg.pipeline.trained import Trained

FORMAT = "napari-texseg model"
VERSION = 1
SUFFIX = ".texseg"


def write_model(model: Trained, path: str | os.PathLike[str]) -> Path:
    """Write to exactly this path. An earlier file there survives any failure."""
    content = {"format": FORMAT, "version": VERSION} | model.model_dump(mode="json")
    text = json.dumps(content, separators=(",", ":"))
    if len(text) > MAX_MODEL_BYTES:
        raise ValueError(_too_large("This model"))
    with replacing(Path(path)) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
    return Path(path)


def read_model(path: str | os.PathLike[str]) -> Trained:
    path = Path(path)
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ValueError(_too_large(path.name))
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path.name} is truncated, or is not a texseg model: it is not complete JSON."
        ) from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise ValueError(f"{path.name} is JSON, but it is not a texseg model.")
    version = content.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path.name} is a model of version {version}, newer than this napari-texseg can "
            "read, so upgrade napari-texseg."
        )
    if version != VERSION:
        raise ValueError(f"{path.name} is damaged: its version is {version!r}.")
    try:
        return Trained.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the model"
        raise ValueError(f"{path.name} is damaged at {where}: {problem['msg']}.") from error


def _too_large(name: str) -> str:
    return f"{name} is larger than the {MAX_MODEL_BYTES >> 20} MB that a model file may be."
