from importlib import resources
from pkgutil import resolve_name

import pytest
from napari.layers import Layer
from npe2 import PluginManifest

MANIFEST = PluginManifest.from_distribution("napari-texseg")
WIDGETS = MANIFEST.contributions.widgets


def test_every_command_exists_and_every_dock_is_in_a_layers_menu():
    MANIFEST.validate_imports()
    menus = MANIFEST.contributions.menus
    assert all(menu.startswith("napari/layers/") for menu in menus)
    listed = {item.command for items in menus.values() for item in items}
    assert listed == {widget.command for widget in WIDGETS}
    package, file = MANIFEST.icon.split(":")
    assert (resources.files(package) / file).is_file()


@pytest.mark.parametrize("sample", MANIFEST.contributions.sample_data, ids=lambda at: at.key)
def test_a_sample_opens_with_its_strokes_on_top(sample):
    (command,) = [at for at in MANIFEST.contributions.commands if at.id == sample.command]
    image, *_, strokes = [Layer.create(*data) for data in resolve_name(command.python_name)()]
    assert strokes.data.shape == image.data.shape[:2]
    assert strokes.data.max() == len(strokes.metadata["class_names"])
