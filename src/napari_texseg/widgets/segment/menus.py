"""Buttons that ask something first: which of several things, or which file."""

from collections.abc import Callable, Mapping
from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QMenu, QMessageBox, QPushButton, QSizePolicy

from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock


def menu_button(
    dock: Dock, text: str, tooltip: str, actions: Mapping[str, Callable[[], object]]
) -> QPushButton:
    def act(title: str) -> None:
        with dock.task.reporting():
            actions[title]()

    button = QPushButton(text, toolTip=tooltip)
    button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    button.setMenu(menu := QMenu(button))
    for title in actions:
        menu.addAction(title).triggered.connect(lambda _=False, title=title: act(title))
    return button


def save_button(
    dock: Dock,
    session: Session,
    text: str,
    tooltip: str,
    save: Callable[[Session, Path], None],
    name: str,
    *other_suffixes: str,
) -> QPushButton:
    """Asks for a path. It offers the image's name and then `name`, whose suffix is the default."""
    suffixes = [Path(name).suffix, *other_suffixes]

    def ask() -> None:
        stem = "".join(c if c.isalnum() or c in " -." else "_" for c in session.subject.image.name)
        offer = str(folder(session) / f"{stem} {name}")
        patterns = " ".join(f"*{suffix}" for suffix in suffixes)
        chosen = QFileDialog.getSaveFileName(dock, text.rstrip("…"), offer, patterns)[0]
        if not chosen:
            return
        path = Path(chosen if Path(chosen).suffix.lower() in suffixes else chosen + suffixes[0])
        if path != Path(chosen) and path.exists():  # the dialog has asked about another name
            answer = QMessageBox.question(dock, "Replace?", "That file exists. Replace it?")
            if answer != QMessageBox.StandardButton.Yes:
                return
        save(session, path)

    return dock.button(text, tooltip, ask)


def folder(session: Session) -> Path:
    """Where a dialog starts: beside the image."""
    subject = session.subjects.current
    return Path(path).parent if subject and (path := subject.image.source.path) else Path.cwd()
