"""Remembered pixels and features, within a memory budget."""

import contextlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")

_SMALL = 2**16  # what a value that does not know its size is taken to need


class Cache:
    """Forgets the least recently used first. Several sources and threads may share one."""

    def __init__(self, budget: int = 512 * 2**20) -> None:
        self._lock = threading.Lock()
        self._values: LRUCache[Hashable, Any] = LRUCache(
            budget, lambda value: getattr(value, "nbytes", _SMALL)
        )

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return Cache, (self._values.maxsize,)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            value: Value | None = self._values.get(key)
        if value is None:
            value = compute()
            with self._lock, contextlib.suppress(ValueError):  # larger than the whole budget
                self._values[key] = value
        return value
