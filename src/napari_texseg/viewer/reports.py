"""What long work tells the user while it runs."""

from typing import NamedTuple


class Progress(NamedTuple):
    """Yield one from a task's generator. A `total` of 0 means that it is not known."""

    text: str
    done: int = 0
    total: int = 0
