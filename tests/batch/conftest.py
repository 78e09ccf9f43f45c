import imagecodecs
import pytest

import napari_texseg as ts
from tests.scenes import halves


@pytest.fixture(scope="session")
def model():
    return ts.fit(*halves()[:2])


@pytest.fixture
def images(tmp_path):
    """Three pictures of the model's textures, in a folder."""
    (tmp_path / "in").mkdir()
    paths = [tmp_path / "in" / f"{name}.png" for name in "abc"]
    for number, path in enumerate(paths):
        imagecodecs.imwrite(path, halves(seed=2 * number + 2)[0][:, 16 * number :].copy())
    return paths
