"""Feature families: an image in, planes that describe its texture out."""

from .base import Features as Features
from .binary_patterns import BinaryPatterns as BinaryPatterns
from .eigenfilters import Eigenfilters as Eigenfilters
from .gabor import Gabor as Gabor
from .haralick import Haralick as Haralick
from .intensity import Intensity as Intensity
from .laws import Laws as Laws
from .texture import Texture as Texture
from .wavelets import Wavelets as Wavelets
