import collections

import pytest
from napari.components import ViewerModel
from npe2 import PluginManifest

from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.segment.session import Session
from tests.scenes import halves


class Loop:
    """An event loop and a worker on one thread, which a test advances."""

    def __init__(self):
        self.calls, self.running = collections.deque(), None
        self.pauses = collections.deque()

    def later(self, seconds, function):
        (self.pauses if seconds else self.calls).append(function)

    def start(self, work, done=None, yielded=None, text=""):
        self.running = work, done, yielded

    def cancel(self):
        self.running = None

    def step(self):
        if self.calls:
            self.calls.popleft()()
        elif self.running:
            work, done, yielded = self.running
            try:
                value = next(work)
            except StopIteration as end:
                self.running = None
                done(end.value)
            else:
                if yielded and value is not None and not isinstance(value, Progress):
                    yielded(value)
        return bool(self.calls or self.running)

    def settle(self):
        while self.step():
            pass

    def pause(self):
        """Let the user be idle."""
        self.settle()
        self.calls.extend(self.pauses)
        self.pauses.clear()
        self.settle()


@pytest.fixture
def viewer():
    return ViewerModel()


@pytest.fixture
def readers(npe2pm):
    """Lets a viewer open files with napari's own reader."""
    npe2pm.register(PluginManifest.from_distribution("napari"))


@pytest.fixture
def loop():
    return Loop()


@pytest.fixture
def start(viewer, loop):
    """`start()` opens a session on `viewer`, and lets it finish its work."""

    def started(on=viewer):
        session = Session(on, loop, loop.later)
        loop.settle()
        return session

    return started


@pytest.fixture
def painted(viewer, start):
    """A settled session on two textures with a stroke on each."""
    image, strokes, _ = halves()
    viewer.add_image(image, name="image")
    viewer.add_labels(strokes.astype("uint8"), name="strokes")
    return start()
