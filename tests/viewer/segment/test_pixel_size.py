import pytest

from napari_texseg.viewer.segment.pixel_size import size_text, typed_size


@pytest.mark.parametrize(
    "text",
    [
        *("0.25 µm", "0.25um", " 0,25\xa0\u03bcm ", ".25 Microns", "2.5e-1 micrometre"),
        *("0.25 µm/px", "0,250 um"),
    ],
)
def test_one_size(text):
    assert typed_size(text, 3) == ([0.25], "µm")


@pytest.mark.parametrize(
    "text",
    [
        *("2 x 0.5 x 0.5 µm", "2x0.5x0.5um", "2\u00d70.5\u00d70.5 um", "2, 0.5, 0.5 um"),
        *("2 0.5 0.5 um", "2 um x 0.5 um x 0.5 um"),
    ],
)
def test_a_size_for_each_axis(text):
    assert typed_size(text, 3) == ([2, 0.5, 0.5], "µm")
    assert size_text(*typed_size(text, 3)) == "2 x 0.5 x 0.5 µm"


@pytest.mark.parametrize(
    "text",
    [
        *("0.25", "0 um", "-1 um", "1e999 um", "4 px/um", "3 kg", "big", "1 x 2 x 3 um"),
        *("1,250 nm", "1 250 nm", "0.25 um²", "1.250,5 nm"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(text):
    with pytest.raises(ValueError, match=r"like 0\.25|write"):
        typed_size(text, 2)


def test_no_text_is_no_size():
    assert typed_size(" ", 2) == ([], None)
    assert size_text([1, 1], None) == ""
