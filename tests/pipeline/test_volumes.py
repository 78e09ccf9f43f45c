import numpy as np
import pytest

import napari_texseg as ts
from benchmarks.cases import error
from tests.scenes import agreement, grain


@pytest.mark.parametrize("method", ["default", "hsiao"])
def test_textures_that_differ_only_along_z(method):
    """Every slice is the same noise on both sides; only its likeness to the next one differs."""
    shape = (40, 64, 96)
    truth = np.broadcast_to(1 + (np.arange(96) >= 48), shape)
    image = np.where(truth == 1, grain(shape, (0.3, 1, 1)), grain(shape, (3, 1, 1), 1))
    strokes = np.zeros(shape, int)
    strokes[[12, 28], 8:56, 10:26], strokes[[12, 28], 8:56, 70:86] = 1, 2
    model = ts.fit(image, strokes, method=method)
    assert agreement(model.predict(image), truth) > 0.9
    assert agreement(ts.segment(image, strokes, method=method, spatial_dims=2), truth) < 0.85
    with pytest.raises(ValueError, match="trained on volumes"):
        model.predict(image[0])


def test_a_real_volume_is_no_worse_in_3d_than_plane_by_plane(cases):
    (case,) = cases("em-volume")
    planar, solid = (
        error(ts.segment(case.image, case.strokes, spacing=case.spacing, spatial_dims=dims), case)
        for dims in (2, 3)
    )
    assert solid <= planar
