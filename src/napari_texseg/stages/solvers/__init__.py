"""Spatial solvers: they turn per-class costs into regions, one step at a time."""

from . import icm as icm
from .base import Solver as Solver
from .potts import Potts as Potts
from .relaxation import RHZ as RHZ
from .relaxation import Peleg as Peleg
