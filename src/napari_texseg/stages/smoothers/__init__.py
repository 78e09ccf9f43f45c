"""Smoothers: they steady feature planes before classification."""

from . import llmmse as llmmse
from .base import Smoother as Smoother
from .box import Box as Box
from .quadrant import Quadrant as Quadrant
