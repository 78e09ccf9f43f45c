"""Methods from names, files and `--set`. The keys are the settings' own fields."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import pydantic

from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.presets import METHODS, as_method
from napari_texseg.stages.settings import Member, Settings


def method_of(name: str) -> Method:
    """A named method, or a JSON file's. Stages that the file leaves out are the default's."""
    path = Path(name)
    if name in METHODS or not (path.suffix or path.exists()):
        return as_method(name)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON, as a settings file is: {error}.") from error
    if not isinstance(content, dict) or "format" in content:
        raise ValueError(f"{name} is not a settings file. `texseg settings --output` writes one.")
    return _checked(METHODS["default"].model_dump(mode="json") | content, f"In {name}")


def changed(method: Method, changes: Sequence[str] | None, iterations: int | None) -> Method:
    for change in changes or ():
        key, equals, text = change.partition("=")
        if not equals:
            raise ValueError(f"--set {change} needs a value, as in --set solver.iterations=10.")
        tree = method.model_dump(mode="json")
        _assign(tree, key.strip().replace("-", "_").split("."), _parsed(text.strip()), key)
        method = _checked(tree, f"With --set {change}")
    return as_method(method, iterations)


def listing(settings: Settings, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """Each key, with its value and what it does."""
    plain = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        value, key = getattr(settings, name), prefix + name
        parts = value if isinstance(value, tuple) else (value,)
        stages = [part for part in parts if isinstance(part, Settings)]
        if field.repr and name != "kind":  # learned values are no choices
            kinds = ",".join(getattr(stage, "kind", "") for stage in stages)
            shown = kinds or json.dumps(plain[name], separators=(",", ":"))
            choices = ", ".join(_choices(field.annotation))
            yield key, shown, (field.description or "") + (choices and f" Choose from: {choices}.")
        for at, stage in enumerate(stages):
            yield from listing(stage, f"{key}.{at}." if len(stages) > 1 else f"{key}.")


def _choices(annotation: Any) -> list[str]:
    """A family's members, or the words that a field allows."""
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    if get_origin(annotation):
        return [choice for part in get_args(annotation) for choice in _choices(part)]
    family = isinstance(annotation, type) and issubclass(annotation, Member)
    return list(annotation.members()) if family else []


def _assign(tree: Any, path: list[str], value: Any, key: str) -> None:
    name, *rest = path
    if isinstance(tree, list) and len(tree) == 1 and not name.isdecimal():
        tree = tree[0]  # an only stage needs no number
    places = range(len(tree)) if isinstance(tree, list) else tree if isinstance(tree, dict) else ()
    known = {str(place): place for place in places if place != "kind"}
    if name not in known:
        choices = f"In place of {name!r}, use one of {', '.join(known)}" if known else "Shorten it"
        raise ValueError(f"There is no setting {key}. {choices}.")
    place = known[name]
    if rest:
        _assign(tree[place], rest, value, key)
    elif value is None and key == "reducers":
        tree[place] = []
    elif isinstance(value, str) and (key in Method.model_fields or isinstance(tree[place], dict)):
        stages = [{"kind": kind} for kind in value.split(",") if kind]
        tree[place] = stages if isinstance(tree[place], list) else {"kind": value}
    elif isinstance(tree[place], list) and not isinstance(value, list | None):
        tree[place] = [_parsed(part) for part in str(value).split(",")]
    else:
        tree[place] = value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None if text.lower() == "none" else text


def _checked(tree: dict[str, Any], where: str) -> Method:
    try:
        return Method.model_validate(tree)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        key, why = ".".join(map(str, problem["loc"])), problem["msg"].rstrip(".")
        if problem["type"] == "union_tag_invalid":
            why = f"choose one of {problem['ctx']['expected_tags']}"
        raise ValueError(f"{where}, {key or 'the method'} is not right: {why}.") from error
