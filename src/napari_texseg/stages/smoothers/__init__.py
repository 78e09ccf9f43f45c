"""Smoothers: they steady feature planes before classification."""

from .base import Smoother as Smoother
from .box import Box as Box
from .llmmse import JiangSawchuk as JiangSawchuk
from .llmmse import Kuan as Kuan
from .quadrant import Quadrant as Quadrant
