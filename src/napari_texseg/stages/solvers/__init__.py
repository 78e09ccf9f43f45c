"""Spatial solvers: they turn per-class costs into regions, one step at a time."""

from .base import Solver as Solver
from .icm import ICM as ICM
from .potts import Potts as Potts
from .relaxation import RHZ as RHZ
from .relaxation import Peleg as Peleg
