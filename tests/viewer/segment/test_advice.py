"""The accuracy estimate, and the hint of where to paint."""

import numpy as np
from scipy import ndimage

from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.guidance import trust_text
from napari_texseg.viewer.segment.measures import class_pixels
from napari_texseg.viewer.segment.pointer import Pointer
from tests.scenes import agreement, grain, halves


def dabs(shape, *spots):
    strokes = np.zeros(shape, np.uint8)
    for label, y, x in spots:
        strokes[y - 14 : y + 14, x - 6 : x + 6] = label
    return strokes


def test_an_easy_image_is_trusted(viewer, start, loop):
    image, _, truth = halves((160, 192))
    viewer.add_image(image)
    viewer.add_labels(dabs(image.shape, (1, 30, 30), (1, 120, 50), (2, 40, 160), (2, 130, 140)))
    session = start()
    assert trust_text(session) is None
    loop.pause()
    estimate = session.result.trust.accuracy(class_pixels(session.result)[0])
    assert abs(estimate - agreement(session.display.labels(), truth)) < 0.05
    assert "held-out strokes" in trust_text(session)
    assert "apart" not in trust_text(session)


def test_two_classes_of_one_texture_are_named(viewer, start, loop):
    image = halves((240, 192))[0]
    viewer.add_image(image)
    rows = (20, 70, 120, 170, 220)
    spots = [(1, y, 40) for y in rows] + [(2 + n % 2, y, 150) for n, y in enumerate(rows)]
    viewer.add_labels(dabs(image.shape, *spots))
    session = start()
    teaching.rename_class(session, 3, "twin")
    loop.pause()
    assert "Hard to tell apart: Class 2 and twin" in trust_text(session)
    assert session.result.trust.held_out_accuracy(np.ones(3)) < 0.8


def test_images_are_held_out_where_there_are_several(painted, loop):
    loop.pause()
    assert "second stroke" in trust_text(painted)
    image, strokes, _ = halves(seed=2)
    painted.subjects.choose(painted.viewer.add_image(image))
    painted.viewer.add_labels(strokes)
    loop.pause()
    assert "held-out images" in trust_text(painted)
    assert painted.result.trust.accuracy(np.ones(2)) > 0.95


def test_the_hint_goes_where_the_doubt_is_and_then_moves_on(viewer, start, loop):
    image = halves((256, 320))[0]
    image[160:, 100:220] = grain((96, 120), 0.95, seed=5)
    viewer.add_image(image, scale=(2, 2))
    viewer.add_labels(
        dabs(image.shape, (1, 60, 50), (1, 200, 30), (2, 60, 270), (2, 200, 290)), scale=(2, 2)
    )
    session = start()
    session.choose(uncertainty=True)
    pointer = Pointer(session)
    for _ in range(2):
        pointer.point()
        loop.settle()
    first, second = pointer.spots
    doubt = ndimage.uniform_filter(session.display.layer("uncertainty").data, 49)
    assert doubt[*first] > np.quantile(doubt, 0.8)
    assert np.abs(first - second).max() > 24
    np.testing.assert_allclose(viewer.scene.camera.center[-2:], 2 * second)


def test_the_check_gives_way_to_the_brush(painted, loop):
    loop.calls.extend(loop.pauses)
    loop.step()
    assert loop.running
    painted.subject.strokes.events.labels_update(data=np.zeros((1, 1), "uint8"), offset=[0, 0])
    loop.settle()
    assert painted.result.trust is None
    loop.pause()
    assert painted.result.trust is not None
