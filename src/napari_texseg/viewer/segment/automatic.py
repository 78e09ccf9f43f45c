"""The numbers that a method chooses by itself: what it chose, and overruling it."""

from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from napari_texseg.pipeline.method import Method
from napari_texseg.stages.settings import Stage
from napari_texseg.viewer.segment.work import Result


class OpenChoice(NamedTuple):
    slot: str  # the method's field that holds the stage
    stage: type[Stage]
    name: str

    @property
    def field(self) -> FieldInfo:
        return self.stage.model_fields[self.name]

    @property
    def title(self) -> str:
        return str(self.field.title)

    def applies_to(self, method: Method) -> bool:
        return self._stage(method) is not None

    def given(self, method: Method) -> Any:
        return getattr(self._stage(method), self.name, None)

    def made(self, result: Result) -> Any:
        """Training settles it or, if no image has two classes, the survey of each image."""
        settled = self.given(result.job.model.method)
        if settled is None and result.survey:
            return result.survey.learn(self.name, lambda: None)
        return settled

    def overruled(self, method: Method, value: float | None) -> Method:
        stages = [
            stage.but(**{self.name: value}) if isinstance(stage, self.stage) else stage
            for stage in _stages(method, self.slot)
        ]
        many = isinstance(getattr(method, self.slot), tuple)
        return method.but(**{self.slot: stages if many else stages[0]})

    def _stage(self, method: Method) -> Stage | None:
        return next((s for s in _stages(method, self.slot) if isinstance(s, self.stage)), None)


def open_choices(method: Method) -> list[OpenChoice]:
    return [
        OpenChoice(slot, type(stage), name)
        for slot in ("solver", "classifier", "features")
        for stage in _stages(method, slot)
        for name, field in type(stage).model_fields.items()
        if field.title  # the rest are left to the full settings
    ]


def _stages(method: Method, slot: str) -> tuple[Stage, ...]:
    held = getattr(method, slot)
    return held if isinstance(held, tuple) else (held,)
