import numpy as np
import pytest
from scipy import ndimage

import napari_texseg as ts
from tests.scenes import agreement, grain, halves

IMAGE, STROKES, TRUTH = halves(ids=(3, 8))


def test_the_stages_in_turn_are_the_method():
    probabilities = ts.classify(ts.smooth(ts.extract_features(IMAGE)), STROKES)
    *_, step = ts.refine(probabilities, classes=(3, 8))
    assert step.iteration == 25
    assert agreement(step.labels, ts.segment(IMAGE, STROKES, method="hsiao")) > 0.999


def test_features_in_the_images_own_units():
    laws = ts.features.Laws(masks=["E3L3"], window=5)
    response = ndimage.correlate(IMAGE.astype(float), np.outer([-1, 0, 1], [1, 2, 1]))
    (plane,) = ts.extract_features(IMAGE, laws, normalise=False)
    np.testing.assert_allclose(plane, ndimage.uniform_filter(np.abs(response), 5), rtol=1e-5)


def test_invalid_pixels_pass_from_stage_to_stage():
    mask = np.indices(IMAGE.shape)[0] > 9
    features = ts.reduce(ts.smooth(ts.extract_features(IMAGE, mask=mask)))
    np.testing.assert_array_equal(np.isfinite(features), [mask] * 3)
    *_, step = ts.refine(ts.classify(features, STROKES))
    np.testing.assert_array_equal(step.labels > 0, mask)
    assert not ts.cluster(features, 2)[~mask].any()


def test_clusters_serve_as_labels():
    features = ts.smooth(ts.extract_features(IMAGE))
    found = ts.classify(features, ts.cluster(features, 2)).argmax(axis=0)
    assert abs(agreement(found == 0, TRUTH == 3) - 0.5) > 0.4


def test_a_series_is_taken_plane_by_plane():
    series = np.stack([IMAGE, IMAGE[::-1]])
    features = ts.extract_features(series, spatial_dims=2, normalise=False)
    np.testing.assert_array_equal(features[:, 0], ts.extract_features(IMAGE, normalise=False))
    with pytest.raises(ValueError, match="one plane or volume"):
        ts.cluster(features, 2, spatial_dims=2)


def test_refine_wants_probabilities():
    with pytest.raises(ValueError, match="probabilities"):
        ts.refine(-np.ones((2, 9, 9)))


def test_refine_names_a_label_that_is_no_class():
    with pytest.raises(ValueError, match="Label 3 is painted"):
        ts.refine(np.ones((2, *IMAGE.shape)), labels=STROKES)


def test_refine_refuses_classes_along_the_wrong_axis():
    with pytest.raises(ValueError, match="first axis"):
        ts.refine(np.ones((256, 20, 2)))


@pytest.mark.parametrize("name", ["default", "hsiao"])
def test_any_image_is_an_extra_feature(name, tmp_path):
    """The texture is the same all over, and only a height map tells the classes apart."""
    texture = grain(IMAGE.shape, 1)
    heights = 1000.0 * TRUTH + grain(IMAGE.shape, 0.5, 7)
    stack, plain = np.stack([texture, heights]), ts.METHODS[name]
    model = ts.fit(stack, STROKES, method=plain.but(extra_channels=1), channel_axis=0)
    assert model.feature_names == [
        *ts.fit(texture, STROKES, method=plain).feature_names,
        "extra 1",
    ]
    model.save(tmp_path / "model.json")
    labels = ts.load(tmp_path / "model.json").predict(stack, channel_axis=0)
    assert agreement(labels, TRUTH) > 0.95


def test_extra_channels_need_an_image_before_them():
    with pytest.raises(ValueError, match="only 1 in all"):
        ts.fit(IMAGE, STROKES, method=ts.METHODS["hsiao"].but(extra_channels=1))


def test_one_plane_needs_no_leading_axis():
    np.testing.assert_array_equal(ts.smooth(IMAGE), ts.smooth(IMAGE[None]))


@pytest.mark.parametrize("name", ts.smoothers.Smoother.members())
def test_planes_are_smoothed_alike_in_any_units_or_else_refused(name):
    smoother, planes = ts.smoothers.Smoother.members()[name](), ts.extract_features(IMAGE)
    for gain in (2.0**-40, 2.0**40):
        found = ts.smooth(planes * gain, smoother) / gain
        np.testing.assert_allclose(found, ts.smooth(planes, smoother), rtol=1e-5)
    for gain in (1e-20, 1e20):
        with pytest.raises(ValueError, match="Rescale"):
            ts.smooth(planes * gain, smoother)


def test_clusters_are_numbered_without_gaps():
    """One cluster is a thin line, which leaves no pixel whose windows all agree."""
    planes = np.zeros((1, 40, 60))
    planes[:, :, 30:], planes[:, :, 10:12] = 10, 30
    for seed in range(4):
        found = ts.cluster(planes, 3, ts.clusterers.Coarse(seed=seed))
        assert np.unique(found).tolist() == [0, 1, 2]


@pytest.mark.parametrize("stage", ["box", ts.smoothers.Box, ts.features.Laws()], ids=str)
def test_the_wrong_kind_of_stage_is_named(stage):
    with pytest.raises(TypeError, match=r"Give one of Box\(\)"):
        ts.smooth(IMAGE, stage)
