import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_texseg.stages.filters import Of, box_mean, box_moments, correlate, correlate_mask
from tests.stages.plain import assert_close, flat_windows, mean, noise, response

shapes = st.tuples(st.integers(1, 5), st.integers(1, 20), st.integers(1, 70))
sizes = st.tuples(st.integers(1, 6), st.integers(1, 12), st.integers(1, 40))


@given(shapes, sizes, st.sampled_from(Of))
def test_box_mean(shape, window, of):
    values = noise(shape) + 1
    terms = {Of.VALUES: values, Of.SQUARES: values**2, Of.MAGNITUDES: abs(values)}[of]
    assert_close(box_mean(values, window, of=of), mean(terms, window))


@given(shapes, sizes)
def test_box_moments_survive_a_large_offset(shape, window):
    values = noise(shape) + 1e4
    means, variances = box_moments(values, window)
    assert_close(means, mean(values, window), 1e-7)
    np.testing.assert_allclose(variances, flat_windows(values, window).var(axis=-1), atol=1e-4)


def test_a_hot_pixel_leaves_no_trail():
    values = noise((1, 60, 300))
    hot = values.copy()
    hot[0, 5, 5] = 1e5
    far = np.s_[:, 12:], np.s_[:, :, 12:]
    for part in far:
        assert_close(box_mean(hot, (1, 7, 7))[part], box_mean(values, (1, 7, 7))[part])
        assert_close(
            box_moments(hot, (1, 7, 7))[1][part], box_moments(values, (1, 7, 7))[1][part], 1e-4
        )


@given(shapes, sizes)
def test_correlate(shape, lengths):
    values, taps = noise(shape), [noise(length, length) for length in lengths]
    assert_close(correlate(values, taps), response(values, np.einsum("i,j,k", *taps)), 1e-4)


@given(shapes, st.tuples(*[st.integers(1, 4)] * 3))
def test_correlate_mask(shape, size):
    values, mask = noise(shape), noise(size, 1)
    assert_close(correlate_mask(values, mask), response(values, mask))
