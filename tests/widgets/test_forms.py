from typing import Literal

import pydantic
import pytest

import napari_texseg as ts
from napari_texseg.io.errors import sentence
from napari_texseg.stages import classifiers, clusterers, features, reducers, smoothers, solvers
from napari_texseg.stages.settings import Settings
from napari_texseg.widgets.forms import SettingsForm, StageForm

FAMILIES = (
    features.Features,
    smoothers.Smoother,
    reducers.Reducer,
    classifiers.Classifier,
    clusterers.Clusterer,
    solvers.Solver,
)


class Open(Settings, frozen=True):
    weight: float | None = None
    cell: Literal[2, 4] | None = None
    pooled: bool | None = None
    scales: tuple[float, ...] = (1e-5, 2.0)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_stage_can_be_chosen_and_comes_with_its_defaults(family, qtbot, untipped):
    qtbot.addWidget(form := StageForm(family, None, optional=True))
    assert form.value is None
    for kind, member in family.members().items():
        with qtbot.waitSignal(form.changed):
            form.kinds.setCurrentIndex(form.kinds.findData(kind))
        assert form.value == member()
        assert not untipped(form)


def test_one_form_holds_each_whole_method_without_reporting_edits(qtbot):
    qtbot.addWidget(form := SettingsForm(ts.METHODS["hsiao"]))
    with qtbot.assertNotEmitted(form.changed):
        for method in ts.METHODS.values():
            form.value = method
            assert form.value == method


def test_an_edit_deep_in_a_method_changes_just_that(qtbot):
    hsiao = ts.METHODS["hsiao"]
    qtbot.addWidget(form := SettingsForm(hsiao))
    with qtbot.waitSignal(form.changed):
        form.editors["smoother"].form.editors["window"].widget.value = 9
    form.editors["features"].add.click()
    form.editors["features"].forms[-1].kinds.setCurrentText("Intensity")
    assert form.value == hsiao.but(
        smoother=hsiao.smoother.but(window=9), features=[*hsiao.features, features.Intensity()]
    )


def test_none_is_automatic(qtbot):
    qtbot.addWidget(form := SettingsForm(Open()))
    assert form.value == Open()
    form.value = chosen = Open(weight=0.5, cell=4, pooled=False)
    assert form.value == chosen
    form.editors["weight"].widget.value = ""
    form.editors["cell"].widget.native.setCurrentText("automatic")
    assert form.value == Open(pooled=False)


def test_a_refused_value_names_its_field(qtbot):
    qtbot.addWidget(form := SettingsForm(features.Laws()))
    form.editors["masks"].widget.value = "E5L5, Q9"
    with pytest.raises(pydantic.ValidationError) as error:
        _ = form.value
    assert sentence(error.value).startswith("Change the masks: 'Q9' is not a mask.")
