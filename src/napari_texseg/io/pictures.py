"""PNG and JPEG files. They are read whole, as stored, and carry no calibration."""

from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image

from napari_texseg.io.image_file import Axis, ImageFile


def read_picture(path: Path, labels: bool) -> ImageFile:
    """A picture without its alpha. As `labels`, a palette gives indices, and transparency 0."""
    try:
        opened = PIL.Image.open(path, formats=("PNG", "JPEG"))
    except PIL.UnidentifiedImageError as error:
        raise ValueError("it is not a PNG, JPEG or TIFF file") from error
    except PIL.Image.DecompressionBombError as error:
        raise ValueError("it is too large to read whole, so save it as a tiled TIFF") from error
    with opened as picture:
        if labels and picture.format != "PNG":
            raise ValueError("JPEG blurs labels into other values, so save them as PNG or TIFF")
        if picture.format != "PNG":
            pixels = np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))
        elif labels and picture.mode in ("P", "1"):
            pixels = np.asarray(picture)
        else:
            pixels = imagecodecs.png_decode(path.read_bytes())  # Pillow cuts colour to 8 bits
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        colours, alpha = pixels[..., :-1], pixels[..., -1:]
        pixels = colours * (alpha > 0) if labels else colours
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    return ImageFile(pixels, tuple(map(Axis, "yxc"[: pixels.ndim])), rgb=pixels.ndim == 3)
