"""What stages learn from the image at hand."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Survey:
    """Image-wide quantities, each computed by the first run that asks for it.

    A small image fills its own survey as it is labelled. For a large one, a run on a contact
    sheet of sampled windows fills it, and every tile then finds the same answers there.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def learn(self, name: Hashable, compute: Callable[[], Value]) -> Value:
        if name not in self._known:
            self._known[name] = compute()
        known: Value = self._known[name]
        return known
