"""What the user teaches with: strokes and their classes, an opened model, or classes found."""

from pathlib import Path

from napari.layers import Layer

from napari_texseg.io.model_file import read_model
from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.viewer.segment import brush
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.session import Session


def new_strokes(session: Session, shapes: bool = False) -> None:
    """Make an empty layer the image's strokes, and take up a class."""
    subject, label = session.subject, session.in_hand
    snapshot = subject.snapshot(session.cache)
    placement = subject.placement(snapshot)
    layer = brush.new_strokes(snapshot.source.shape, placement, session.classes, shapes)
    if subject.strokes is not None:
        subject.strokes.visible = False
    with session.subjects.ignoring_redraws():
        session.viewer.add_layer(layer)
    session.subjects.pair(subject.image, layer)
    pick_class(session, label or session.ids[0])


def use_strokes(session: Session, layer: Layer | None) -> None:
    """Learn from this layer. Its ids are not those of any classes that were found."""
    if session.choices.unlabelled:
        session.classes = Classes()
        session.choose(unlabelled=None)
    session.subjects.pair(session.subject.image, layer)
    if layer is not None:
        layer.visible = True


def pick_class(session: Session, label: int) -> None:
    """Paint or draw this class next, on a new layer if there is none."""
    if session.subject.strokes is None:
        new_strokes(session)
    layer, classes = session.subject.strokes, session.classes
    classes.added |= {*session.ids, label}
    classes.read(layer, [label])
    with session.subjects.ignoring_redraws():
        classes.write(layer)
        brush.take_in_hand(session.viewer, layer, label, classes.colour(label))
    if getattr(layer, "selected_data", None):  # those shapes have changed their class
        session.subjects.pair(session.subject.image, layer)
    session.changed.emit()


def add_class(session: Session) -> None:
    if len(session.ids) >= MAX_CLASSES:
        raise ValueError(f"There can be no more than {MAX_CLASSES} classes.")
    pick_class(session, max(session.ids) + 1)


def rename_class(session: Session, label: int, name: str) -> None:
    """A class without a name or strokes leaves the list."""
    if name := name.strip():
        session.classes.names[label] = name
    else:
        session.classes.names.pop(label, None)
        session.classes.added.discard(label)
    session.restyle()


def recolour_class(session: Session, label: int, colour: str) -> None:
    session.classes.colours[label] = colour
    session.restyle()


def open_model(session: Session, path: str | Path) -> None:
    """Apply a saved model. It may know the strokes at hand, so it learns them only on request."""
    model = read_model(path)
    session.classes = Classes(dict(model.names), dict(model.colours))
    found = session.choices.unlabelled is not None
    session.subjects.set_aside(lambda layer: found or not session.classes.agrees_with(layer))
    learning = not _painted_layers(session)
    session.choose(base=model, base_path=Path(path).resolve(), learning=learning, unlabelled=None)
    session.segment(whole=False)


def find_classes(session: Session, count: int | None = None) -> None:
    """Segment without strokes. Those painted so far are of other classes, so are set aside."""
    subject, painted = session.subject, _painted_layers(session)
    session.subjects.set_aside(lambda layer: layer in painted or layer != subject.strokes)
    session.classes = Classes()
    if subject.strokes is not None:
        session.classes.write(subject.strokes)
    session.choose(unlabelled=subject, count=count, base=None, base_path=None)
    session.segment(whole=False)


def back_to_strokes(session: Session) -> None:
    """Close the model or forget the classes found, and take up what was set aside for them."""
    if session.subjects.take_back() or session.choices.unlabelled:
        session.classes = Classes()
    session.choose(base=None, base_path=None, unlabelled=None, count=None)


def _painted_layers(session: Session) -> list[Layer]:
    layers = [each.strokes for each in session.subjects.all if each.strokes is not None]
    return [layer for layer in layers if not brush.is_blank(layer)]
