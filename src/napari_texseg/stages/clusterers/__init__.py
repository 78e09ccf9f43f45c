"""Clusterers: where nothing is painted, they paint the classes that they find."""

from . import coarse as coarse
from . import ohlander as ohlander
from .base import Clusterer as Clusterer
from .forgy import Forgy as Forgy
