"""The dock's result as Python for napari's console. The user's names are only ever literals."""

from napari.layers import Layer

from napari_texseg.pipeline.presets import METHODS
from napari_texseg.stages.settings import Member, Settings
from napari_texseg.viewer.segment.session import Session
from napari_texseg.viewer.segment.subject import Subject


def script(session: Session) -> str:
    """Code that leaves the dock's `model` and `labels` in those variables."""
    result, subject, choices = session.result, session.subject, session.choices
    if result is None or not session.painted.learned:
        raise ValueError("There is no up-to-date result to copy. Paint, or press Segment.")
    learned = {each.source.identity for each in result.recipe.painted}
    teachers = [s for s in session.teachers if s.snapshot(session.cache).source.identity in learned]
    lines = ["import napari_texseg as ts", "", "layers = viewer.layers"]
    if choices.base:
        if choices.base_path is None:
            raise ValueError(
                "The classes were found in a closed image. Save the model and open it."
            )
        lines.append(f"model = ts.load({str(choices.base_path)!r})")
    else:
        method = result.recipe.method
        preset = next((name for name, each in METHODS.items() if each == method), None)
        lines.append(f"method = {expression(preset or method)}")
    search = f"n_classes={choices.count}, method=method"
    if found := choices.unlabelled:
        image = _image(found) if not found.channels else f"[{_image(found)}]"
        lines.append(f"model = ts.fit({image}, {search}{_reading(found)})")
    if teachers:
        start = "base=model" if choices.base or found else "method=method"
        lines += ["model = ts.fit(", *(f"    {part}," for part in [*_lesson(teachers), start]), ")"]
    if found is subject and not teachers:
        lines.append(f"labels = ts.segment({_image(subject)}, {search}{_reading(subject)})")
    else:
        strokes = f", {_layer(subject.strokes)}" if len(result.target.strokes) else ""
        lines.append(f"labels = model.predict({_image(subject)}{strokes}{_reading(subject)})")
    return "\n".join([*lines, ""])


def expression(value: object) -> str:
    """Python that makes these settings, naming only the fields that are not at their default."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(expression, value))}]"
    if not isinstance(value, Settings):
        return repr(value)
    kind = type(value)
    family = f"{kind.__module__.split('.')[-2]}." if isinstance(value, Member) else ""
    changed = [(name, own) for name, own in value if own != kind.model_fields[name].default]
    return f"ts.{family}{kind.__name__}({', '.join(f'{k}={expression(v)}' for k, v in changed)})"


def _lesson(teachers: list[Subject]) -> list[str]:
    parts = [
        f"[{', '.join(map(_image, teachers))}]",
        f"[{', '.join(_layer(each.strokes) for each in teachers)}]",
    ]
    if any(each.mask is not None for each in teachers):
        parts.append(f"mask=[{', '.join(_layer(each.mask) for each in teachers)}]")
    return parts + [f"level={teachers[0].level}"] * bool(teachers[0].level)


def _layer(layer: Layer | None) -> str:
    return "None" if layer is None else f"layers[{layer.name!r}]"


def _image(subject: Subject) -> str:
    layers = ", ".join(map(_layer, [subject.image, *subject.channels]))
    return f"[{layers}]" if subject.channels else layers


def _reading(subject: Subject) -> str:
    mask = "" if subject.mask is None else f", mask={_layer(subject.mask)}"
    return mask + (f", level={subject.level}" if subject.level else "")
