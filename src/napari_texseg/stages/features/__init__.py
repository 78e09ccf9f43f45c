"""Feature families: an image in, planes that describe its texture out."""

from . import binary_patterns as binary_patterns
from . import eigenfilters as eigenfilters
from . import gabor as gabor
from . import haralick as haralick
from . import wavelets as wavelets
from .base import Features as Features
from .intensity import Intensity as Intensity
from .laws import Laws as Laws
from .texture import Texture as Texture
