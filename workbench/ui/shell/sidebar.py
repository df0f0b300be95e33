"""The sidebar lists the open documents, the log with its prompts, the ways to open another, and the examples."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QFontMetrics, QIcon, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.files.examples import examples
from workbench.ui.document import Document
from workbench.ui.learning import LogPrompts
from workbench.ui.theme import icon_path, theme, ui_font
from workbench.ui.widgets.containers import column
from workbench.ui.widgets.controls import ENTER_KEYS, Button
from workbench.ui.widgets.drawing import draw_box, draw_text
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.text import LEFT, RIGHT, menu_text, tooltip
from workbench.ui.workspace import Workspace

_WIDTH = 200
_ROW = 28
_CLOSE_WIDTH = 26
_INDENT = 12
_WRAPPED = LEFT | Qt.TextFlag.TextWordWrap


class _LearningState(NamedTuple):
    """This row stands under a log that has no prompts to list."""

    prompts: LogPrompts


class _FilePrompt(NamedTuple):
    """A template or a source file has this prompt, which is not open."""

    sibling: Document
    name: str


class _SidebarItem(NamedTuple):
    text: str
    target: Document | QAction | LogPrompts | _LearningState | _FilePrompt | Path | None
    """A heading has no target."""
    tip: str = ""
    note: str = ""
    """A log and its prompts have their number of calls here, and a file's prompts have their line."""


class Sidebar(QFrame):
    chosen = Signal(Document)
    log_chosen = Signal()
    close_requested = Signal(Document)
    menu_requested = Signal(Document, QPoint)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.entries: list[_SidebarItem] = []
        self._openers: Sequence[QAction] = ()
        self.setFixedWidth(_WIDTH)
        self.list = _SidebarList(self)
        self.list.customContextMenuRequested.connect(self._ask_for_menu)
        self.shown: Sequence[Document | LogPrompts] = ()
        """The view in front shows these, so their rows are lit."""
        self.examples = _ExampleList(workspace)
        # The examples are open until the user has opened a file of their own, or has folded them.
        is_new = not workspace.settings.recent_files
        self.examples_fold = Fold("Examples", self.examples, workspace.settings, "examples", is_open=is_new)
        self.examples_fold.title_row.setContentsMargins(4, 0, 0, 0)
        self.setLayout(column(self.list, self.examples_fold, spacing=4, grow=self.list, margins=(8, 4, 8, 8)))
        workspace.documents_changed.connect(self._fill)
        workspace.current_changed.connect(self._fill)
        workspace.state_changed.connect(self._relabel)
        workspace.prompts.changed.connect(self._fill)
        workspace.prompts.progressed.connect(self.list.viewport().update)
        self._fill()

    def set_openers(self, openers: Sequence[QAction]) -> None:
        """Lists these actions, which each open a document, under the open documents."""
        self._openers = openers
        self._fill()

    def follow(self, documents: Sequence[Document], shows_log: bool) -> None:
        self.shown = [self.workspace.prompts] if shows_log else documents
        self.list.viewport().update()

    def activate(self, position: int) -> None:
        target = self.entries[position].target
        if isinstance(target, Document):
            self.chosen.emit(target)
        elif isinstance(target, QAction):
            target.trigger()
        elif isinstance(target, LogPrompts):
            self.log_chosen.emit()
        elif isinstance(target, _LearningState):
            if target.prompts.share is not None:
                target.prompts.cancel()
            elif target.prompts.cancelled:
                target.prompts.start()
        elif isinstance(target, _FilePrompt):
            self.workspace.open_prompt(*target)

    def document_at(self, position: int) -> Document | None:
        target = self.entries[position].target if position >= 0 else None
        return target if isinstance(target, Document) else None

    def open_document_at(self, position: int) -> Document | None:
        """A learned prompt that has not been shown yet is listed, but has nothing to close or to save."""
        document = self.document_at(position)
        return document if document in self.workspace.documents else None

    def _fill(self) -> None:
        prompts = self.workspace.prompts
        self._templates = [each.template for each in self.workspace.documents]
        self.entries = [
            _SidebarItem("Open", None),
            *_open_entries([each for each in self.workspace.documents if each not in prompts.documents]),
            *_log_entries(prompts),
            *(_SidebarItem(each.iconText(), each, each.shortcut().toString()) for each in self._openers),
        ]
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        for entry in self.entries:
            self.list.addItem(_labelled(QListWidgetItem(), entry))
        for position, entry in enumerate(self.entries):
            if entry.target is not None and entry.target is self.workspace.current:
                self.list.setCurrentRow(position)
        self.list.verticalScrollBar().setValue(scrolled)

    def _relabel(self) -> None:
        """Updates only the documents' rows, because this runs on the first keystroke in a document."""
        if self._templates != [each.template for each in self.workspace.documents]:
            self._fill()
        for position, entry in enumerate(self.entries):
            if isinstance(entry.target, Document):
                self.entries[position] = _document_entry(entry.target, entry.note)
                _labelled(self.list.item(position), self.entries[position])

    def _ask_for_menu(self, point: QPoint) -> None:
        if document := self.open_document_at(self.list.indexAt(point).row()):
            self.menu_requested.emit(document, self.list.viewport().mapToGlobal(point))


def _document_entry(document: Document, note: str = "") -> _SidebarItem:
    text = document.template.name if document.template and note else document.title
    return _SidebarItem(text, document, str(document.path or document.title), note)


def _open_entries(documents: Sequence[Document]) -> Iterator[_SidebarItem]:
    """A file with several prompts is listed once, with all of them under it."""
    listed: set[Document] = set()
    for document in documents:
        if document in listed:
            continue
        if not (document.template and document.path and document.template.file.prompts[1:]):
            yield _document_entry(document)
            continue
        yield _SidebarItem(document.path.name, document.path, str(document.path))
        own = {each.template.name: each for each in documents if each.template and each.path == document.path}
        for prompt in document.template.file.prompts:
            note = f":{prompt.line}"
            if opened := own.get(prompt.name):
                listed.add(opened)
                yield _document_entry(opened, note)
            else:
                yield _SidebarItem(prompt.name, _FilePrompt(document, prompt.name), prompt.name, note)


def _log_entries(prompts: LogPrompts) -> Iterator[_SidebarItem]:
    if not prompts.title:
        return
    yield _SidebarItem(prompts.title, prompts, f"Show {prompts.title} in Traffic", f"{len(prompts.reports):,}")
    yield from (_document_entry(each, f"{prompts.calls_in(each):,}") for each in prompts.documents)
    if prompts.share is not None:
        yield _SidebarItem("Cancel learning its prompts", _LearningState(prompts))
    elif not prompts.documents:
        yield _SidebarItem("Learn its prompts" if prompts.cancelled else prompts.problem, _LearningState(prompts))


def _labelled(item: QListWidgetItem, entry: _SidebarItem) -> QListWidgetItem:
    unsaved = isinstance(entry.target, Document) and entry.target.modified
    item.setText(entry.text)
    item.setToolTip(tooltip(entry.tip))
    item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{entry.text}, unsaved" if unsaved else entry.text)
    if entry.target is None or isinstance(entry.target, Path):
        item.setFlags(Qt.ItemFlag.NoItemFlags)
    return item


class _ExampleList(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setLayout(box := column(spacing=0))
        for example in examples():
            opened = partial(workspace.open_example, example)
            box.addWidget(button := Button(menu_text(example.title), opened, flat=True, tip=example.summary))
            button.setProperty("listed", True)


class _SidebarList(QListWidget):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__()
        self._sidebar = sidebar
        self._pressed = -1
        self.setAccessibleName("Open documents")
        self.setProperty("bare", True)
        self.setItemDelegate(_SidebarDelegate(sidebar))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self.indexAt(event.position().toPoint()).row()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Does nothing, because the first click has moved the rows and a second would land on something else."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position, self._pressed = self._pressed, -1
        if position < 0 or position != self.indexAt(event.position().toPoint()).row():
            return
        left, document = event.button() is Qt.MouseButton.LeftButton, self._sidebar.open_document_at(position)
        on_cross = left and event.position().x() >= self.viewport().width() - _CLOSE_WIDTH
        if document and (on_cross or event.button() is Qt.MouseButton.MiddleButton):
            self._sidebar.close_requested.emit(document)
        elif left:
            self._sidebar.activate(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space) and self.currentRow() >= 0:
            self._sidebar.activate(self.currentRow())
        else:
            super().keyPressEvent(event)


class _SidebarDelegate(QStyledItemDelegate):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._sidebar = sidebar

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        entry = self._sidebar.entries[index.row()]
        if isinstance(entry.target, _LearningState) and entry.target.prompts.share is not None:
            return QSize(1, _ROW + 6)
        if isinstance(entry.target, _LearningState):
            room = QRect(0, 0, self._sidebar.list.viewport().width() - 16 - _INDENT, 0)
            return QSize(1, max(_ROW, QFontMetrics(ui_font()).boundingRect(room, _WRAPPED, entry.text).height() + 12))
        return QSize(1, _ROW if entry.target else _ROW + 8)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        entry, colours = self._sidebar.entries[index.row()], theme()
        current = any(entry.target is each for each in self._sidebar.shown)
        hovered = bool(index.flags()) and bool(option.state & QStyle.StateFlag.State_MouseOver)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        fill = colours.accent_soft if current else colours.subtle if hovered else Qt.BrushStyle.NoBrush
        outline = colours.accent if option.state & QStyle.StateFlag.State_HasFocus else Qt.PenStyle.NoPen
        draw_box(painter, QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, fill, outline)
        area = option.rect.adjusted(8, 0, -8, 0)
        painter.setFont(ui_font(bold=current))
        painter.setPen(colours.text)
        if entry.target is None:
            font = ui_font(11, bold=True)
            font.setLetterSpacing(font.SpacingType.AbsoluteSpacing, 0.5)
            painter.setFont(font)
            painter.setPen(colours.muted)
            painter.drawText(area.adjusted(0, 10, 0, 0), LEFT, entry.text.upper())
        elif isinstance(entry.target, Document):
            closable = hovered and entry.target in self._sidebar.workspace.documents
            if entry.note:
                area.setLeft(area.left() + _INDENT)
                area = area if closable or entry.target.modified else _paint_note(painter, area, entry.note)
            _paint_document(painter, area, entry.text, entry.target, closable)
        elif isinstance(entry.target, LogPrompts | _FilePrompt | Path):
            area.setLeft(area.left() + _INDENT * isinstance(entry.target, _FilePrompt))
            area = _paint_note(painter, area, entry.note)
            draw_text(
                painter,
                QRectF(area),
                entry.text,
                ui_font(bold=current),
                colours.text,
                elide=Qt.TextElideMode.ElideMiddle,
            )
        elif isinstance(entry.target, _LearningState):
            _paint_learning(painter, QRectF(area).adjusted(_INDENT, 0, 0, 0), entry.target.prompts, entry.text)
        else:
            painter.setPen(colours.accent)
            painter.drawText(area, LEFT, f"+  {entry.text}")
        painter.restore()


def _paint_note(painter: QPainter, area: QRect, note: str) -> QRect:
    """Draws the note at the right, and returns the room that is left."""
    painter.save()
    width = draw_text(painter, QRectF(area), note, ui_font(12), theme().muted, RIGHT)
    painter.restore()
    return area.adjusted(0, 0, -round(width) - 6, 0)


def _paint_learning(painter: QPainter, area: QRectF, prompts: LogPrompts, text: str) -> None:
    colours = theme()
    if prompts.share is None:
        painter.setPen(colours.accent if prompts.cancelled else colours.muted)
        painter.drawText(area, _WRAPPED, text)
        return
    words, bar = area.adjusted(0, 0, 0, -10), QRectF(area.left(), area.bottom() - 9, area.width(), 4)
    draw_text(painter, words, "Learning…", ui_font(), colours.muted)
    draw_text(painter, words, "Cancel", ui_font(), colours.accent, RIGHT)
    draw_box(painter, bar, 2, colours.border)
    bar.setWidth(max(4, prompts.share * bar.width()))
    draw_box(painter, bar, 2, colours.accent)


def _paint_document(painter: QPainter, area: QRect, text: str, document: Document, hovered: bool) -> None:
    room = area.width() - (16 if hovered or document.modified else 0)
    title = " ".join(text.split())
    # File names tend to differ at their ends.
    mode = Qt.TextElideMode.ElideMiddle if document.path else Qt.TextElideMode.ElideRight
    painter.drawText(area, LEFT, painter.fontMetrics().elidedText(title, mode, room))
    mark = QRect(area.right() - 10, area.center().y() - 5, 12, 12)
    if hovered:
        QIcon(icon_path("close.svg")).paint(painter, mark)
    elif document.modified:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().text)
        painter.drawEllipse(QRectF(mark).center(), 3.5, 3.5)
