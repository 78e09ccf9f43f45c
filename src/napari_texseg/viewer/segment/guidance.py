"""What the dock says: the next thing to do, and how far to trust the result."""

import numpy as np
from napari.layers import Shapes

from napari_texseg.viewer.segment.measures import class_pixels
from napari_texseg.viewer.segment.session import Session
from napari_texseg.viewer.segment.trust import IMAGES


def guidance(session: Session) -> str:
    if session.problem and not session.alarming:
        return session.problem
    return " ".join([_next_step(session), *session.painted.notes])


def trust_text(session: Session) -> str | None:
    """None while a new estimate is on its way."""
    result, name = session.result, session.classes.name
    if result is None or result.recipe.base or result.discovery:
        return ""
    if result.trust is None:
        return None
    if not len(result.target.strokes) and result.trust.held_out != IMAGES:
        return "To check how well the model carries over, paint on this image too."
    trust, areas = result.trust, class_pixels(result).sum(axis=0)
    accuracy, held_out = trust.accuracy(areas), trust.held_out_accuracy(np.ones(len(areas)))
    if accuracy is None:
        text = "Give each class a second stroke for an estimate of the accuracy."
    elif trust.doubts:
        text = f"About {min(accuracy, 0.99):.0%} right ({held_out:.0%} on held-out strokes)."
    else:
        text = f"{accuracy:.0%} right on held-out {trust.held_out}."
    if pair := trust.confused:
        text += f" Hard to tell apart: {name(pair[0])} and {name(pair[1])}."
    return text


def _next_step(session: Session) -> str:
    subject, choices, result = session.subjects.current, session.choices, session.result
    if session.notice:
        return session.notice
    if subject is None:
        return "Open an image, or try File > Open Sample > Texture segmentation."
    if choices.unlabelled and choices.method.clusterer.final:
        return "This method finds regions without a model. For areas, choose another or paint."
    if result is None:
        return _first_steps(session)
    if not (session.painted.learned or session.working):
        return "Press Segment to bring the result up to date."
    if not (result.complete or session.working):
        return "The part in view is segmented as you look. Press Segment for the whole image."
    if result.discovery and not session.painted.images:
        found = len(result.job.model.classes)
        if found < (choices.count or 2):
            return f"Only {found} class(es) could be told apart. Click one and paint to add others."
        return "Slide for more or fewer classes. To correct one, click it and paint."
    if choices.base and not choices.learning:
        return "The model is applied as it is. Tick Learn to train it on the strokes too."
    if subject.strokes is None:
        return "The model is applied to this image. To correct it, click a class and paint."
    if (images := session.painted.images) > 1:
        return f"Learning from {images} images. Paint over mistakes, then export or save."
    return "Paint over any mistakes. Then export the areas or save the model."


def _first_steps(session: Session) -> str:
    strokes, pixels, choices = session.subject.strokes, session.painted.pixels, session.choices
    if len(pixels) > 1 or choices.base or choices.unlabelled:
        return "Segmenting…" if session.working else "Press Segment."
    if strokes is None:
        return "Click a class below and paint a stroke on its texture, or press Find classes."
    verb = "draw a shape" if isinstance(strokes, Shapes) else "paint a stroke"
    if not pixels:
        return f"Click a class, and {verb} on its texture."
    other = next(label for label in session.ids if label not in pixels)
    return f"Now click {session.classes.name(other)}, and {verb} on another texture."
