"""The method, what it chose for this image, and the means to overrule that."""

from typing import Any

from pydantic.fields import FieldInfo
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QHBoxLayout, QLabel, QWidget
from superqt.utils import signals_blocked

from napari_texseg.pipeline.presets import METHODS
from napari_texseg.viewer.segment.automatic import OpenChoice, open_choices
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import SettingsForm, folded, form_layout, narrow
from napari_texseg.widgets.inputs import show_row


class MethodForm(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._task, self._session = dock.task, session
        self._shown = session.choices.method
        self.preset = narrow(QComboBox(toolTip="The default, or a method of the papers."))
        self.preset.addItems(METHODS)
        self.preset.currentTextChanged.connect(lambda name: session.choose(method=METHODS[name]))
        self.settings = SettingsForm(self._shown)
        self.settings.changed.connect(self._on_settings)
        self.overrides = {each: Override(each.field) for each in open_choices(METHODS["default"])}
        self._form = form = form_layout(self)
        form.addRow("Method", self.preset)
        for choice, override in self.overrides.items():
            form.addRow(QLabel(choice.title, toolTip=override.toolTip()), override)
            override.changed.connect(lambda value, choice=choice: self._overrule(choice, value))
        form.addRow(folded("All settings", "Every stage of the method.", self.settings))

    def present(self) -> None:
        choices, result = self._session.choices, self._session.result
        self.setEnabled(choices.base is None)  # a model brings its own
        method = choices.base.method if choices.base else choices.method
        for choice, override in self.overrides.items():
            show_row(self._form, override, choice.applies_to(method))
            if choice.applies_to(method):
                made = choice.made(result) if result else None
                override.present(choice.given(choices.method), made)
        if method != self._shown:
            self.settings.value = self._shown = method

    def _overrule(self, choice: OpenChoice, value: float | None) -> None:
        self._session.choose(method=choice.overruled(self._session.choices.method, value))

    def _on_settings(self) -> None:
        with self._task.reporting():
            self._shown = self.settings.value
            self._session.choose(method=self._shown)


class Override(QWidget):
    """Shows the value that was chosen. Changing it makes it the user's, until "auto" is ticked."""

    changed = Signal(object)

    def __init__(self, field: FieldInfo) -> None:
        super().__init__(toolTip=field.description)
        low, high = (_bound(field, name) for name in ("ge", "le"))
        self.number = QDoubleSpinBox(minimum=low, maximum=high, keyboardTracking=False)
        self.number.setToolTip(field.description)
        if high > 10:
            self.number.setDecimals(0)
            self.number.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        else:
            self.number.setSingleStep(0.1)
        self.auto = QCheckBox("auto", checked=True, toolTip="Choose it from the image and strokes.")
        self.number.valueChanged.connect(lambda value: self.changed.emit(value))
        self.auto.toggled.connect(lambda on: self.changed.emit(None if on else self.number.value()))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.number, 1)
        layout.addWidget(self.auto)

    def present(self, given: float | None, made: float | None) -> None:
        with signals_blocked(self.number), signals_blocked(self.auto):
            self.auto.setChecked(given is None)
            if (value := made if given is None else given) is not None:
                self.number.setValue(value)


def _bound(field: FieldInfo, name: str) -> Any:
    return next(getattr(rule, name) for rule in field.metadata if hasattr(rule, name))
