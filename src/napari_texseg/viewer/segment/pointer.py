"""Shows the user where to paint next."""

import numpy as np
from napari.layers import Points

from napari_texseg.pipeline.job import Job
from napari_texseg.viewer.segment.display import Display
from napari_texseg.viewer.segment.hint import paint_next
from napari_texseg.viewer.segment.session import Errand, Session, Work
from napari_texseg.viewer.segment.view import all_tiles, look_at

_SPAN = 400  # pixels that the view shows across
_RING = 44
_MOST_TILES = 6  # that are searched


class Pointer:
    """Rings the spot until the result changes. Asked again meanwhile, it finds another."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._ring: Points | None = None
        self._result: object = None
        self.spots: list[np.ndarray] = []
        session.changed.connect(self._on_changed)

    def point(self) -> None:
        self._session.segment(whole=False, errand=Errand("Looking…", self._search, self._show))

    def clear(self) -> None:
        ring, self._ring = self._ring, None
        if ring is not None and ring in self._session.viewer.layers:
            with self._session.subjects.ignoring_redraws():
                self._session.viewer.layers.remove(ring)

    def _search(self, display: Display) -> Work:
        self._on_changed()
        result = display.result
        tiles = list(result.counts) or all_tiles(result.job)
        # Classes that were found count as painted everywhere, which would leave no doubt.
        job = Job(result.job.model, result.target.source, result.target.strokes)
        return paint_next(job, tiles[:: -(-len(tiles) // _MOST_TILES)], list(self.spots))

    def _show(self, spot: np.ndarray) -> str:
        session, viewer = self._session, self._session.viewer
        self.clear()
        self.spots.append(spot)
        snapshot, active = session.subject.snapshot(session.cache), viewer.layers.selection.active
        look_at(viewer, snapshot, spot, min(_SPAN, *snapshot.source.shape[-2:]))
        where = session.subject.placement(snapshot)
        axis = where.channel_axis
        point = np.insert(spot, axis, 0) if axis else spot
        style = {"face_color": "transparent", "border_color": "white", "border_width": 0.07}
        self._ring = Points(
            [point], name="paint here", size=_RING, **style, **where.keywords(len(point))
        )
        viewer.add_layer(self._ring)
        viewer.layers.selection.active = active
        return "Paint a stroke through the ring, in the class that truly lies there."

    def _on_changed(self) -> None:
        if self._session.result is not self._result:
            self._result, self.spots = self._session.result, []
            self.clear()
