"""Reducers: they select or project features before classification."""

from .base import Reducer as Reducer
from .canonical import Canonical as Canonical
from .principal import Principal as Principal
from .stepwise import Stepwise as Stepwise
