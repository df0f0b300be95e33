"""This module saves documents, and asks before any work is lost."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.figures import sentence
from workbench.core.layout import Layout
from workbench.files.followed import follow
from workbench.files.layout_file import SUFFIX, samples_notice, save_layout
from workbench.files.stamp import stamp_of
from workbench.ui.document import Document
from workbench.ui.widgets.dialogs import choose, choose_save_path, confirm
from workbench.ui.workspace import Workspace, title_of

_SAVE, _SAVE_AS, _OVERWRITE, _DISCARD = "Save", "Save as…", "Overwrite", "Don't save"
_APPLY, _AS_LAYOUT = "Apply to file…", "Save as a layout…"


class Saver:
    """Each method returns True if the work is now safe, or if the user chose to give it up."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self._parent = parent
        self._workspace = workspace

    def save(self, document: Document) -> bool:
        if document.template and document.path and document.modified:
            text = f"Your changes can go back into {document.path.name}, in its own format, or into a layout file."
            answer = choose(self._parent, "Where should the changes go?", text, [_APPLY, _AS_LAYOUT])
            return self._apply(document) if answer == _APPLY else answer == _AS_LAYOUT and self.save_as(document)
        if document.path is None or document.is_import:
            return self.save_as(document)
        if stamp_of(document.path) not in (document.stamp, ()):
            text = f"{document.path} was changed by another program. Overwriting it loses those changes."
            answer = choose(self._parent, "The file has changed on disk", text, [_SAVE_AS, _OVERWRITE])
            if answer != _OVERWRITE:
                return answer == _SAVE_AS and self.save_as(document)
        return self._write(document, document.path)

    def save_as(self, document: Document) -> bool:
        notice = samples_notice(document.layout)
        if notice and not confirm(self._parent, "This layout holds real samples", notice, _SAVE_AS):
            return False
        path = choose_save_path(self._parent, "Save as a layout", self._suggestion(document))
        if path is None:
            return False
        if not path.suffix:
            path = path.with_name(path.name + SUFFIX)
            # The file dialog knew the name without its suffix, so it has not asked.
            if path.exists() and not confirm(self._parent, "Replace the file?", f"{path} exists already.", "Replace"):
                return False
        return self._write(document, path)

    def may_close(self, document: Document) -> bool:
        """Asks whether to save a document that has changed or whose file has gone."""
        QGuiApplication.inputMethod().commit()
        gone = document.path is not None and not document.is_import and not stamp_of(document.path)
        if not document.modified and not gone:
            return True
        answer = choose(
            self._parent, f"Save “{document.title}”?", "Work that is not saved will be lost.", [_SAVE, _DISCARD]
        )
        return answer == _DISCARD or (answer == _SAVE and self.save(document))

    def _apply(self, document: Document) -> bool:
        from workbench.ui.design.dialogs.apply import ApplyDialog

        ApplyDialog(self._workspace, self._parent, document).ask()
        return not document.modified

    def _suggestion(self, document: Document) -> Path:
        if document.path:
            return document.path.with_name(document.path.stem + SUFFIX) if document.is_import else document.path
        name = "".join(letter if letter.isalnum() else " " for letter in document.title.lower())
        recent = self._workspace.settings.recent_files
        return (recent[0].parent if recent else Path.cwd()) / ("-".join(name.split()) + SUFFIX)

    def _write(self, document: Document, path: Path) -> bool:
        # A syllable that an input method is still composing belongs to the text.
        QGuiApplication.inputMethod().commit()
        stays = document.path is not None and document.path.parent == path.parent
        layout, notices = (document.layout, []) if stays else _moved(document, path.parent)
        try:
            self._workspace.check_not_template(path)
            save_layout(layout, path)
        except WorkbenchError as error:
            elsewhere = confirm(self._parent, "The layout was not saved", sentence(error), _SAVE_AS)
            return elsewhere and self.save_as(document)
        if path != document.path:
            document.title = self._workspace.unused_title(title_of(path))
        document.path, document.stamp, document.is_import, document.example = path, stamp_of(path), False, None
        document.template = None
        # Compare and Probe also show calls of a log, which become open documents by being saved.
        self._workspace.adopt(document)
        document.set_notices(tuple(notices))
        document.apply("Move to another folder", layout)
        document.mark_saved(layout)
        self._workspace.settings.add_recent_file(path)
        self._workspace.set_status(f"Saved {path}")
        return True


def _moved(document: Document, folder: Path) -> tuple[Layout, list[str]]:
    """Returns the layout as it should be saved in another folder, and notices for the user.

    Blocks name the files that they follow relative to the layout's folder, and the same name could mean another file in
    the new one. A block keeps following only if it would still get the same text.
    """
    layout, old_folder, notices = document.layout, document.path.parent if document.path else folder, []
    for index, block in enumerate(layout.outline.blocks):
        if name := layout.note(index).file:
            layout = layout.with_note(index, replace(layout.note(index), file=None))
            with suppress(WorkbenchError):
                following = follow(layout, index, old_folder / name, folder)
                if following.outline.blocks[index].text == block.text:
                    layout = following
            if not layout.note(index).file:
                notices.append(f"A block no longer follows {name}, which is not in this folder. Its text is kept.")
    return layout, notices
