"""Classifiers: they learn a model of the classes, which gives each cell a cost per class."""

from .base import Classifier as Classifier
from .base import ClassModel as ClassModel
from .bayes import Bayes as Bayes
from .blend import Blend as Blend
from .centroid import Centroid as Centroid
