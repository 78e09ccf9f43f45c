"""Forms made from the settings' own fields, so that a new stage or option needs no widget code.

Each has a `value` to get and set, and a `changed` signal for the user's edits. Getting the value
raises pydantic's error if the form holds something that the settings refuse.
"""

import inspect
import json
import types
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from magicgui import widgets
from pydantic.fields import FieldInfo
from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible
from superqt.utils import signals_blocked

from napari_texseg.stages.settings import Member, Settings

_AUTOMATIC = "automatic"


def form_layout(parent: QWidget | None = None) -> QFormLayout:
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def folded(title: str, tooltip: str, content: QWidget) -> QCollapsible:
    """A section that starts closed."""
    section = QCollapsible(f"▸ {title}")
    section.toggleButton().setIconSize(QSize(0, 0))  # its own arrows ignore napari's theme
    section.toggled.connect(lambda shown: section.setText(f"{'▾' if shown else '▸'} {title}"))
    section.toggleButton().setToolTip(tooltip)
    section.layout().setContentsMargins(0, 0, 0, 0)
    section.setDuration(0)
    section.addWidget(content)
    return section


def narrow(box: QComboBox) -> QComboBox:
    """Keep long entries from widening the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


class PathBox(QWidget):
    """A path to type or browse for: of one of these `files`, or else of a folder."""

    changed = Signal()

    def __init__(self, tooltip: str, files: str | None = None, value: Path | None = None) -> None:
        super().__init__()
        self._files = files
        self.line = QLineEdit()
        self.browse = QPushButton("…", toolTip="Browse.", maximumWidth=32)
        self.line.editingFinished.connect(self._on_edited)
        self.browse.clicked.connect(self._on_browse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.line)
        layout.addWidget(self.browse)
        self.setToolTip(tooltip)
        self.value = value

    @property
    def value(self) -> Path | None:
        text = self.line.text().strip().strip('"')  # Windows copies a path with its quotes
        return Path(text).expanduser() if text else None

    @value.setter
    def value(self, path: Path | None) -> None:
        self._seen = path
        self.line.setText(str(path or ""))

    def setToolTip(self, text: str) -> None:
        super().setToolTip(text)
        self.line.setToolTip(text)

    def _on_browse(self) -> None:
        if self._files:
            chosen, _ = QFileDialog.getOpenFileName(self, "", self.line.text(), self._files)
        else:
            chosen = QFileDialog.getExistingDirectory(self, "", self.line.text())
        if chosen:
            self.value = Path(chosen)
            self.changed.emit()

    def _on_edited(self) -> None:
        if self.value != self._seen:
            self._seen = self.value
            self.changed.emit()


class SettingsForm(QWidget):
    """Every field of one settings class: of a stage, or of a whole `Method`."""

    changed = Signal()

    def __init__(self, settings: Settings, without: Collection[str] = ()) -> None:
        super().__init__()
        self.editors: dict[str, Any] = {}
        layout = form_layout(self)
        for name, field in type(settings).model_fields.items():
            if not field.repr or name in ("kind", *without):  # learned values are no choices
                continue
            editor = self.editors[name] = _editor(field, getattr(settings, name))
            editor.setToolTip(field.description or name)
            editor.changed.connect(self.changed)
            label = QLabel(name.replace("_", " ").capitalize(), toolTip=editor.toolTip())
            if isinstance(editor, _Value | PathBox):
                layout.addRow(label, editor)
            else:
                label.setStyleSheet("font-weight: bold; margin-top: 6px")
                layout.addRow(label)
                layout.addRow(editor)
        self._settings = settings

    @property
    def value(self) -> Any:
        return self._settings.but(**{name: editor.value for name, editor in self.editors.items()})

    @value.setter
    def value(self, settings: Settings) -> None:
        self._settings = settings
        for name, editor in self.editors.items():
            editor.value = getattr(settings, name)


class StageForm(QWidget):
    """A choice among the members of a family, above the chosen one's fields."""

    changed = Signal()

    def __init__(self, family: type[Member], stage: Member | None, optional: bool = False) -> None:
        super().__init__()
        self._members = family.members()
        self.form: SettingsForm | None = None
        self.kinds = narrow(QComboBox())
        if optional:
            self.kinds.addItem("none")
        for kind, member in self._members.items():
            self.kinds.addItem(member.__name__, kind)
            self.kinds.setItemData(
                self.kinds.count() - 1, _summary(member), Qt.ItemDataRole.ToolTipRole
            )
        self._layout = form_layout(self)
        self._layout.addRow(self.kinds)
        self.value = stage
        self.kinds.currentIndexChanged.connect(self._on_chosen)

    @property
    def value(self) -> Any:
        return self.form.value if self.form else None

    @value.setter
    def value(self, stage: Member | None) -> None:
        if self.form:
            self._layout.removeRow(self.form)
        self.form = None if stage is None else SettingsForm(stage)
        with signals_blocked(self.kinds):
            self.kinds.setCurrentIndex(self.kinds.findData(stage.kind) if stage else 0)
        self.kinds.setToolTip(_summary(type(stage)) if stage else "This stage is left out.")
        if self.form:
            self.form.changed.connect(self.changed)
            self._layout.addRow(self.form)

    def _on_chosen(self) -> None:
        kind = self.kinds.currentData()
        self.value = self._members[kind]() if kind else None  # type: ignore[call-arg]
        self.changed.emit()


class StagesForm(QWidget):
    """Any number of a family's members. Choosing "none" for one leaves it out."""

    changed = Signal()

    def __init__(self, family: type[Member], stages: tuple[Member, ...]) -> None:
        super().__init__()
        self._family = family
        self.forms: list[StageForm] = []
        self._layout = form_layout(self)
        self.add = QPushButton("Add", toolTip='Add another. Choose "none" to leave one out.')
        self.add.clicked.connect(self._on_add)
        self._layout.addRow(self.add)
        self.value = stages

    @property
    def value(self) -> tuple[Any, ...]:
        return tuple(stage for form in self.forms if (stage := form.value))

    @value.setter
    def value(self, stages: tuple[Member, ...]) -> None:
        while self.forms:
            self._layout.removeRow(self.forms.pop())
        for stage in stages:
            self._append(stage)

    def _append(self, stage: Member | None) -> None:
        form = StageForm(self._family, stage, optional=True)
        form.changed.connect(self.changed)
        self._layout.insertRow(len(self.forms), form)
        self.forms.append(form)

    def _on_add(self) -> None:
        self._append(None)
        self.forms[-1].kinds.setFocus()


class _Value(QWidget):
    """One of magicgui's editors for a plain value. Text is left for pydantic to read."""

    changed = Signal()

    def __init__(self, annotation: Any, optional: bool, field: FieldInfo, value: object) -> None:
        super().__init__()
        self._optional, self._many = optional, get_origin(annotation) is tuple
        self.widget: Any
        if get_origin(annotation) is Literal or (optional and annotation is bool):
            choices = [(str(each), each) for each in get_args(annotation) or (True, False)]
            self.widget = widgets.ComboBox(choices=[(_AUTOMATIC, None)] * optional + choices)
            narrow(self.widget.native)
        elif annotation is bool:
            self.widget = widgets.CheckBox()
        elif annotation is int and not optional:
            low, high = _bound(field, "ge", -(2**31)), _bound(field, "le", 2**31 - 1)
            self.widget = widgets.SpinBox(min=low, max=high, step=1)
            self.widget.native.setKeyboardTracking(False)
        else:
            self.widget = widgets.LineEdit()
            self.widget.native.setPlaceholderText(_AUTOMATIC if optional else "")
        self.value = value
        if isinstance(self.widget, widgets.LineEdit):
            self.widget.native.editingFinished.connect(self._on_edited)
        else:
            self.widget.changed.connect(self._on_edited)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.widget.native)

    @property
    def value(self) -> object:
        if not isinstance(self.widget, widgets.LineEdit):
            return self.widget.value
        text = self.widget.value.strip()
        if self._optional and text in ("", _AUTOMATIC):
            return None
        return [*map(_parsed, text.replace(",", " ").split())] if self._many else _parsed(text)

    @value.setter
    def value(self, value: Any) -> None:
        if isinstance(self.widget, widgets.LineEdit):
            parts = value if isinstance(value, tuple) else () if value is None else (value,)
            value = ", ".join(map(str, parts))
        self._seen = value
        self.widget.value = value

    def setToolTip(self, text: str) -> None:
        text += " Separate them with commas." * self._many
        super().setToolTip(text)
        self.widget.tooltip = text

    def _on_edited(self) -> None:
        if self.widget.value != self._seen:
            self._seen = self.widget.value
            self.changed.emit()


def _editor(field: FieldInfo, value: Any) -> QWidget:
    annotation, optional = _unwrapped(field.annotation)
    if _is(annotation, Member):
        return StageForm(annotation, value, optional)
    if annotation is Path:
        return PathBox("", "All files (*)", value)
    if _is(annotation, Settings):
        return SettingsForm(value)
    if get_origin(annotation) is tuple and _is(
        item := _unwrapped(get_args(annotation)[0])[0], Member
    ):
        return StagesForm(item, value)
    return _Value(annotation, optional, field, value)


def _unwrapped(annotation: Any) -> tuple[Any, bool]:
    """A type without its annotations, and whether it may be None."""
    parts = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return _unwrapped(parts[0])
    if get_origin(annotation) in (Union, types.UnionType) and type(None) in parts:
        return _unwrapped(parts[0])[0], True
    return annotation, False


def _is(annotation: object, base: type) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, base)


def _bound(field: FieldInfo, name: str, otherwise: int) -> int:
    return next((getattr(rule, name) for rule in field.metadata if hasattr(rule, name)), otherwise)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _summary(member: type) -> str:
    return " ".join((inspect.getdoc(member) or member.__name__).split("\n\n")[0].split())
