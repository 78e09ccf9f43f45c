"""Reducers: they select or project features before classification."""

from . import canonical as canonical
from . import stepwise as stepwise
from .base import Reducer as Reducer
from .principal import Principal as Principal
