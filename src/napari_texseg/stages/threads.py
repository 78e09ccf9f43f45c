"""Serial Numba kernels, spread over one thread pool.

Numba's own `parallel=True` is avoided: its fallback threading layer aborts the process when two
threads enter at once, and napari runs such kernels itself.
"""

import contextlib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., object])

_NAME = "texseg-kernel"
_THREADS = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_pool = ThreadPoolExecutor(_THREADS, _NAME)


def kernel(function: Function) -> Function:
    """Compile a hot loop on first use. It must never see NaN or infinity."""
    compiler = numba.njit(nogil=True, fastmath=True, error_model="numpy", forceinline=True)
    compiled = compiler(function)
    with contextlib.suppress(RuntimeError):  # neither the install nor the home folder is writable
        compiled.enable_caching()
    return compiled  # type: ignore[return-value]


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map a function over the items on all cores."""
    items = list(items)
    # A pool thread that waited for the pool could wait for ever.
    if min(len(items), _THREADS) < 2 or threading.current_thread().name.startswith(_NAME):
        return [function(item) for item in items]
    return list(_pool.map(function, items))


def spread(work: Callable[[int, int], Result], count: int, grain: int) -> list[Result]:
    """Call `work(start, stop)` on pieces of `range(count)`, the same whatever the thread count."""
    return each(lambda start: work(start, min(start + grain, count)), range(0, count, grain))
