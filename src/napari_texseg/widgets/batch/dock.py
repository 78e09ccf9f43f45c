"""The Batch dock: `texseg fit` and `texseg predict` on a folder, with painting and review."""

import copy
from pathlib import Path

from napari.components import ViewerModel
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QLabel, QWidget

from napari_texseg.batch.folder import TABLE
from napari_texseg.batch.options import Options
from napari_texseg.batch.results import Result, Started, mean_shares
from napari_texseg.io.model_file import SUFFIX, write_model
from napari_texseg.pipeline.trained import Trained
from napari_texseg.viewer.batch import work
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.widgets.batch.painter import Painter
from napari_texseg.widgets.batch.start import Start
from napari_texseg.widgets.batch.table import FileTable, remarks
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import PathBox, SettingsForm, folded, form_layout
from napari_texseg.widgets.inputs import row

_FIRST = "Choose a folder of images."


class Batch(Dock):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.results: dict[Path, Result] = {}
        self._folder: Path | None = None  # that the table lists
        self._seen: set[Path] = set()  # since the last batch
        self._retrained: tuple[work.Recipe, Trained] | None = None  # since the last batch
        self.table, self.painter = FileTable(), Painter(self)
        self.summary = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, visible=False)
        self.next_button = self.button(
            "Review next", "Open the first file in the table that you have not seen.", self.review
        )
        self.retrain_button = self.button(
            "Retrain", "Learn all the painted images, and try it on the open one.", self.retrain
        )
        self.label_button = self.button(
            "Label all", "Label each image, and write the table of areas.", self.label_all
        )
        self.column.addWidget(self._choices())
        self.column.addWidget(self.table, 1)
        self.column.addWidget(row(self.next_button, self.retrain_button, self.label_button))
        self.column.addWidget(self.painter)
        self.column.addWidget(self.summary)
        self.table.chosen.connect(self._on_chosen)
        self.painter.opened.connect(self._show_labels)
        self.painter.saved.connect(self.table.mark_painted)
        self.task.busy_changed.connect(self._on_busy)
        self.task.say(_FIRST)

    def open_folder(self, folder: str | Path) -> None:
        self.folder.value = Path(folder)
        self._list()

    def review(self) -> None:
        self._listed()
        unseen = [image for image in self.table.order if image not in self._seen]
        if not unseen:
            self._seen = set()
            raise ValueError("You have seen every file. Press it again to start from the top.")
        self._seen.add(unseen[0])
        self.table.point_at(unseen[0])
        self._on_chosen(unseen[0])

    def retrain(self) -> None:
        self.start.learns.setChecked(True)
        recipe = self._recipe()

        def finish(model: Trained) -> None:
            self._retrained = recipe, model
            self.summary.hide()
            self._show_labels()
            later = " The table is of the last batch until you press Label all." * bool(
                self.results
            )
            count = len(recipe.strokes)
            self.task.say(f"Learned {count} painted image{'s' * (count != 1)}.{later}")

        self.task.start(recipe.train(), finish)

    def label_all(self) -> None:
        events = self._recipe().label(self.table.images, self._output)
        self.task.start(events, self._on_labelled, self._on_event)

    def save_model(self, path: str | Path) -> None:
        """Save the model that Label all would use."""
        self.task.start(
            self._recipe().train(),
            lambda model: self.task.say(f"Saved {write_model(model, path)}."),
        )

    def _choices(self) -> QWidget:
        page, places = QWidget(), QWidget()
        self.folder = PathBox("The folder of images.")
        self.strokes = PathBox("Where each image's strokes are saved as you paint.")
        self.output = PathBox("Where the labels and the table of areas are written.")
        self.strokes.line.setPlaceholderText("strokes, beside the images")
        self.output.line.setPlaceholderText("results, beside the images")
        for box in (self.folder, self.strokes, self.output):
            box.changed.connect(self._list)
        self.options = SettingsForm(Options())
        self.save_button = self.button(
            "Save the model…", "Save the model that Label all would use.", self._ask_to_save
        )
        form, more = form_layout(page), form_layout(places)
        form.addRow("Images", self.folder)
        self.start = Start(self, form)
        more.addRow("Strokes", self.strokes)
        more.addRow("Results", self.output)
        more.addRow(self.options)
        more.addRow(self.save_button)
        form.addRow(
            folded("Options", "Where files go, how they are read, what is written.", places)
        )
        return page

    def _listed(self) -> Path:
        if self._folder is None:
            raise ValueError(_FIRST)
        return self._folder

    @property
    def _strokes(self) -> Path:
        return self._listed() / (self.strokes.value or "strokes")

    @property
    def _output(self) -> Path:
        return self._listed() / (self.output.value or "results")

    def _list(self) -> None:
        with self.task.reporting():
            if (folder := self.folder.value) is None:
                raise ValueError(_FIRST)
            self._keep_strokes()
            if (folder := folder.absolute()) != self._folder:
                self.painter.task.cancel()
                self.painter.close_sheet()
                self.painter.classes = Classes()
                if self._folder:  # another folder's images may have the same names
                    self.strokes.value = None
                self._folder, self._retrained = folder, None
                self.table.fill([])
            listing = work.survey(folder, self._strokes, self._output)
            self.task.start(listing, self._on_listed, text="Reading the folder…")

    def _keep_strokes(self) -> None:
        """The open image's strokes follow the strokes folder."""
        if sheet := self.painter.sheet:
            file = work.strokes_path(self._strokes, sheet.path)
            if file != sheet.file and file.exists() and sheet.saved:
                self.painter.close_sheet()  # that folder has strokes of its own for this image
            else:
                sheet.move(file)
                self.painter.save()

    def _recipe(self) -> work.Recipe:
        if not self.table.images:
            raise ValueError(_FIRST)
        self.painter.save()
        files = {image: work.strokes_path(self._strokes, image) for image in self.table.images}
        painted = {image: file for image, file in files.items() if file.exists()}
        start, learned = self.start.value, painted if self.start.learning else {}
        if isinstance(start, Trained):
            if learned:
                work.check_names(start, self.painter.classes)
            self.painter.adopt(Classes(dict(start.names), dict(start.colours)), not painted)
        return work.Recipe(start, learned, self.options.value, copy.deepcopy(self.painter.classes))

    def _ask_to_save(self) -> None:
        suggested = str(self._listed() / f"model{SUFFIX}")
        path, _ = QFileDialog.getSaveFileName(self, "Save the model", suggested, f"*{SUFFIX}")
        if path:
            self.save_model(path)

    def _show_labels(self) -> None:
        if (sheet := self.painter.sheet) is None:
            return
        result = self.results.get(sheet.path)
        if self._retrained:
            recipe, model = self._retrained
            self.painter.show_labels(recipe.preview(model, sheet.path), model.classes)
        elif result and result.error:
            self.painter.task.say(result.error, error=True)
        elif result:
            labels = work.stored_labels(result, sheet.shape)
            self.painter.show_labels(labels, result.classes, remarks(result))

    def _on_listed(self, listing: work.Listing) -> None:
        self.results, self._seen = {}, set()
        self.summary.hide()
        self.table.fill(listing.images)
        self.painter.adopt(listing.classes)
        for image in listing.painted:
            self.table.mark_painted(image, True)
        for result in listing.results:
            self._on_event(result)
        if listing.results:
            self.table.rank()
        count = len(listing.images)
        self.task.say(f"{count} image{'s' * (count != 1)}. Click one to open it, and paint on it.")

    def _on_chosen(self, image: Path) -> None:
        self._seen.add(image)
        with self.painter.task.reporting():
            self.painter.open(image, self.options.value, lambda: self._strokes)

    def _on_event(self, event: Started | Result) -> None:
        if isinstance(event, Started):
            self.table.forget(self.results)
            self.results, self._seen, self._retrained = {}, set(), None
            self.summary.hide()
            return
        self.results[event.path] = event
        self.table.report(event)
        if self.painter.sheet and self.painter.sheet.path == event.path:
            self._show_labels()

    def _on_labelled(self, model: Trained) -> None:
        results, classes = list(self.results.values()), Classes(dict(model.names))
        lines = [
            f"{classes.name(label)}: {share:.1%}"
            + ("" if low is None else f" ({low:.1%} to {high:.1%})")
            for label, (share, low, high, _) in mean_shares(results).items()
        ]
        self.summary.setText("\n".join(["Mean share (95% confidence)", *lines] if lines else []))
        self.summary.show()
        self.table.rank()
        failed, unlike = sum(bool(at.error) for at in results), sum(at.unlike for at in results)
        parts = [f"Labelled {len(results) - failed} of {len(results)}."]
        parts += [f"{failed} failed, at the foot of the table."] * bool(failed)
        parts += [f"{unlike} {'is' if unlike == 1 else 'are'} unlike the training images."] * bool(
            unlike
        )
        self.task.say(" ".join([*parts, f"The areas are in {self._output / TABLE}."]))

    def _on_busy(self, busy: bool) -> None:
        """Only Cancel stops a batch."""
        starters = self.retrain_button, self.label_button, self.save_button
        for control in (*starters, self.folder, self.strokes, self.output):
            control.setEnabled(not busy)
