import pytest

from napari_texseg.io.units import parse_spacing

TYPED = {
    "0.5": (0.5, None),
    " .5 um\r\n": (0.5, "µm"),
    "5e-1\u03bcm": (0.5, "µm"),
    "0.5\u00a0Microns/px": (0.5, "µm"),
    "0,25 um per pixel": (0.25, "µm"),
    "2x0,5x0,5": ((2, 0.5, 0.5), None),
    "3 NM": (3, "nm"),
    "2\u212b": (2, "Å"),
    "1 px": (1, None),
    "1 pixel": (1, None),
    "0.5,0.25": ((0.5, 0.25), None),
    "50,4,4": ((50, 4, 4), None),
    "(1, 5)": ((1, 5), None),
    "2 0.5 0.5": ((2, 0.5, 0.5), None),
    "2x0.5X0.5mm": ((2, 0.5, 0.5), "mm"),
    "2 µm \u00d7 0.5 µm \u00d7 0.5 µm": ((2, 0.5, 0.5), "µm"),
}


@pytest.mark.parametrize("text", TYPED)
def test_a_pixel_size_as_people_type_it(text):
    assert parse_spacing(text) == TYPED[text]


@pytest.mark.parametrize(
    "text", ["1,5x0,5", "1,5", "1,5 um", "1,000", "2x1,5", "1,5 1,5", "2;1,5", "2 1,5"]
)
def test_a_decimal_comma_is_never_taken_for_two_sizes(text):
    with pytest.raises(ValueError, match="decimal"):
        parse_spacing(text)


@pytest.mark.parametrize("text", ["", "um", "-1", "nan", "1 parsnip", "1um x 2nm", "1.2.3"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="is no pixel size"):
        parse_spacing(text)
