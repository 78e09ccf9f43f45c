"""Clusterers: where nothing is painted, they paint the classes that they find."""

from .base import Clusterer as Clusterer
from .coarse import Coarse as Coarse
from .forgy import Forgy as Forgy
from .merging import Merging as Merging
from .ohlander import Ohlander as Ohlander
