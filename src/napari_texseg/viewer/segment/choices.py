"""What the user has chosen in the Segment dock, apart from the layers."""

from dataclasses import dataclass
from pathlib import Path

from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.presets import METHODS
from napari_texseg.pipeline.trained import Trained
from napari_texseg.viewer.segment.display import PROBABILITIES, SEGMENTATION, UNCERTAINTY
from napari_texseg.viewer.segment.subject import Subject


@dataclass(frozen=True)
class Choices:
    method: Method = METHODS["default"]
    live: bool = True
    together: bool = True  # whether the other images' strokes are learned too
    unfiltered: bool = False  # whether further layers are features as they are, or channels
    probabilities: bool = False
    uncertainty: bool = False
    base: Trained | None = None  # a model that was opened
    base_path: Path | None = None
    learning: bool = True  # whether strokes train it further, or are only kept as painted
    unlabelled: Subject | None = None  # the image whose classes are found without strokes
    count: int | None = None

    @property
    def roles(self) -> list[str]:
        """The output layers that are wanted."""
        optional = {PROBABILITIES: self.probabilities, UNCERTAINTY: self.uncertainty}
        return [SEGMENTATION, *(role for role, wanted in optional.items() if wanted)]
