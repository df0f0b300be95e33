"""This panel edits the selected block: its name, its text or JSON, and the user's notes on it."""

import re
from itertools import count

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from workbench.core.block import Block, Kind, Role
from workbench.core.layout import Layout, Span
from workbench.core.tree import Json
from workbench.dialects.block_edits import split_text
from workbench.dialects.request_settings import settings_of, with_settings
from workbench.dialects.text_edits import set_value
from workbench.layout.variables import make_variable, suggest_name
from workbench.report.quoting import block_name
from workbench.ui.design.block_commands import CHANGE_CHOICES, BlockCommands
from workbench.ui.design.editor.editor import Editor, JsonEditor
from workbench.ui.design.editor.highlighter import language_of
from workbench.ui.design.editor.page import TextChange
from workbench.ui.design.state import SETTINGS, DesignState
from workbench.ui.document import Document
from workbench.ui.source.links import SourceLinks
from workbench.ui.widgets.containers import as_widget, column, row, stack
from workbench.ui.widgets.controls import Button, ComboBox, LineEdit, Segmented, action
from workbench.ui.widgets.dialogs import ask_text
from workbench.ui.widgets.text import Heading, Label, tooltip, truncate

_TEXT, _JSON = range(2)
_LONGEST_HEADING = 14


def is_edited_as_text(block: Block) -> bool:
    """The text of a tool is only its description, so a tool opens as JSON."""
    return block.text is not None and block.kind is not Kind.TOOL


class BlockPanel(QWidget):
    room_toggled = Signal()
    search_requested = Signal()

    def __init__(self, state: DesignState, commands: BlockCommands, menu: QMenu) -> None:
        super().__init__()
        self._state, self._commands = state, commands
        self._subject: tuple[object, int] | None = None
        self._shown_text: tuple[object, int | None] | None = None
        self._runs = count()
        self._run = (0, -1)
        """A run of typing is one undo step. This holds the run's number and the offset at which it stopped."""
        self.make_variable = action(self, "Make the selection a &variable…", self._make_variable, "Ctrl+E")
        self.split = action(self, "&Split the block at the cursor", self._split, "Ctrl+K")
        self.search = action(self, "Find in all bloc&ks…", self.search_requested.emit, "Ctrl+F")
        self.heading = Heading("Block")
        self.whole = Button("Whole block", self._show_whole_block, flat=True)
        self.room = Button("", self.room_toggled.emit, flat=True)
        self._is_wide = False
        self.source = SourceLinks(state.workspace)
        self.name = LineEdit("Block name", placeholder="Give it a name")
        self.name.textEdited.connect(self._rename)
        self.mode = Segmented("Edit as", ("Text", "JSON"))
        self.mode.changed.connect(self._show_content)
        self.text = Editor("Block text", (self.make_variable, self.split, self.search))
        self.text.area.edited.connect(self._edit_text)
        self.json = JsonEditor(self._commit_json, (self.search,))
        self.followed = Label(kind="small", tone="muted", wrap=True)
        self.changes = ComboBox("How often the block changes", [(text, None) for text in CHANGE_CHOICES.values()])
        self.changes.activated.connect(lambda position: commands.set_changes(list(CHANGE_CHOICES)[position]))
        self.role = ComboBox("Role", [(role.capitalize(), None) for role in Role])
        self.role.activated.connect(self._set_role)
        self.more = Button(
            "⋯",
            lambda: menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft())),
            tip="More to do with this block",
        )
        self.changes.setMinimumWidth(120)
        self.changes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._editors = stack(self.text, self.json)
        self._above = as_widget(row(self.name, self.mode, self.more, spacing=6))
        self._below = as_widget(row(self.changes, self.role, spacing=6))
        self._top = row(self.heading, None, self.whole, self.room, spacing=0)
        parts = (
            self._top,
            self.source,
            self._above,
            self._editors,
            self.followed,
            self._below,
        )
        self._rows = column(*parts, spacing=4, grow=self._editors)
        self.setLayout(self._rows)
        self._name_room_button()
        state.changed.connect(self._refresh)
        state.selection_changed.connect(self._refresh)

    @property
    def editor(self) -> Editor:
        return self.text if self.mode.index == _TEXT else self.json.editor

    def start_editing(self, select_all: bool = False) -> None:
        self.editor.setFocus(Qt.FocusReason.OtherFocusReason)
        if select_all and self.mode.index == _TEXT:
            self.text.area.selectAll()

    def set_wide(self, is_wide: bool) -> None:
        self._is_wide = is_wide
        # There is room for the source line beside the heading, which leaves one more row to the text.
        (self._top if is_wide else self._rows).insertWidget(2 if is_wide else 1, self.source)
        self._name_room_button()
        self._refresh()

    def _name_room_button(self) -> None:
        wide = self._is_wide
        self.room.setText("Done" if wide else "Expand")
        tip = "Back to the cards (Esc)" if wide else "Edit in the wide column (Enter, or double-click a card)"
        self.room.setToolTip(tooltip(tip))

    def _show_whole_block(self) -> None:
        cursor = self._start + self.text.area.selection().start
        self._state.select(self._state.index)
        self.text.area.select(cursor, cursor)
        self.text.area.centerCursor()

    def highlight(self, sought: re.Pattern[str] | None) -> None:
        for editor in (self.text, self.json.editor):
            editor.highlighter.sought = sought
            editor.highlighter.refresh_soon()

    def show_match(self, part: range, in_json: bool) -> None:
        """Selects a stretch of the block's text or JSON."""
        self.mode.set_index(_JSON if in_json else _TEXT)
        area, sought = self.editor.area, self.editor.highlighter.sought
        start = part.start - self._start
        # JSON that the user has typed may be laid out in another way than that which was searched.
        if sought and (match := sought.search(area.text, start) or sought.search(area.text)):
            area.select(*match.span())
            area.centerCursor()

    def show_what_changes(self) -> None:
        """Scrolls to the first variable, clock or id, which may be far down a long text."""
        area = self.text.area
        starts = [span.start for span in area.spans] + [found.start for found in self.text.highlighter.detected]
        if starts and self.editor is self.text:
            area.select(min(starts), min(starts))
            area.centerCursor()

    def has_draft(self, document: Document) -> bool:
        return any((document, block_id) in self.json.drafts for block_id in (SETTINGS, *document.layout.ids))

    def _refresh(self) -> None:
        state, block = self._state, self._state.block
        has_text = block is not None and block.text is not None
        self.make_variable.setEnabled(has_text)
        self.split.setEnabled(bool(block and block.kind is Kind.TEXT))
        self.search.setEnabled(state.document is not None)
        if state.document is None:
            self._subject = self._shown_text = None
            return
        subject = (state.document, state.selected_id)
        if state.part is not None and self._shown_text != (subject, state.part.start):
            self.mode.set_index(_TEXT)
        if subject != self._subject:
            self._subject, self._run = subject, (next(self._runs), -1)
            prefers_text = block and is_edited_as_text(block) and subject not in self.json.drafts
            self.mode.set_index(_TEXT if prefers_text else _JSON)
        elif not has_text:
            self.mode.set_index(_JSON)
        self.mode.setVisible(has_text)
        passage = state.passage
        title = "Request settings" if state.index is None else block_name(state.layout.outline.place(state.index))
        title = passage.title if passage else title.removeprefix("the ")
        self.heading.setText(truncate(title, _LONGEST_HEADING * (1 if state.part and not self._is_wide else 2)))
        self.whole.setVisible(state.part is not None)
        self._above.setVisible(block is not None and state.part is None)
        # The block's menu has these choices too, so a wide editor gives their row to the text.
        self._below.setVisible(block is not None and state.part is None and not self._is_wide)
        self._show_note()
        self._show_content()

    def _show_note(self) -> None:
        layout, index = self._state.layout, self._state.index
        file = None if index is None else layout.note(index).file
        self.followed.setText(f"This text follows {file}. Edit that file, or stop following it." if file else "")
        self.followed.setVisible(bool(file))
        self.text.area.setReadOnly(bool(file))
        self.json.editor.area.setReadOnly(bool(file))
        if index is None:
            return
        if self.name.text() != layout.note(index).name:
            self.name.setText(layout.note(index).name)
        self.changes.setCurrentIndex(list(CHANGE_CHOICES).index(layout.note(index).changes))
        self.role.setVisible(self._commands.can_change_role())
        self.role.setCurrentIndex(list(Role).index(layout.outline.blocks[index].role))

    def _show_content(self) -> None:
        layout, index = self._state.layout, self._state.index
        self._editors.setCurrentIndex(self.mode.index)
        if index is None:
            self.json.show_value(self._subject, settings_of(layout.outline))
        elif self.mode.index == _JSON:
            self.json.show_value(self._subject, layout.outline.blocks[index].value)
        else:
            self._show_text(layout, index)

    def _show_text(self, layout: Layout, index: int) -> None:
        text, area, inspection = layout.outline.blocks[index].text or "", self.text.area, self._state.inspection
        assumed = inspection.assumptions if inspection and self._state.is_inspected else ()
        spans = [span for each in assumed if not each.dismissed for span in each.spans]
        part = range(len(text)) if self._state.part is None else self._state.part
        own = [(start, end) for block, start, end in spans if block == index and start in part]
        self.text.highlighter.detected = [range(start - part.start, end - part.start) for start, end in own]
        self.text.highlighter.language = language_of(text)
        shown = (self._subject, None if self._state.part is None else part.start)
        same, self._shown_text = self._shown_text == shown, shown
        variables = [
            Span(span.start - part.start, span.end - part.start, span.variable)
            for span in layout.note(index).spans
            if span.start in part
        ]
        (area.follow if same else area.load)(text[part.start : part.stop], variables)

    @property
    def _start(self) -> int:
        """Returns the offset in the block at which the editor's text starts."""
        return 0 if self._state.part is None else self._state.part.start

    def _edit_text(self, edit: TextChange) -> None:
        """Applies a change to the text, merging consecutive keystrokes into one undo step.

        A new step starts after a line end, when the cursor has jumped, and around a paste. Anything longer than two
        characters counts as a paste, because Enter can type CRLF.
        """
        edit = TextChange(edit.start + self._start, edit.end + self._start, edit.new)
        run, stopped = self._run
        pasted = len(edit.new) > 2
        if pasted or stopped not in (edit.start, edit.end):
            run = next(self._runs)
        self._run = (run, -1 if pasted or edit.new.endswith("\n") else edit.start + len(edit.new))
        self._state.edit_text("Typing", edit, merge_key=("text", run))

    def _commit_json(self, value: Json) -> None:
        document, index = self._state.document, self._state.index
        assert document
        edited = with_settings(document.layout, value) if index is None else set_value(document.layout, index, value)
        document.apply("Edit settings" if index is None else "Edit JSON", edited, ("json", self._run[0]))

    def _rename(self, name: str) -> None:
        self._state.edit_note("Rename block", ("name", self._state.selected_id), name=name)

    def _set_role(self, position: int) -> None:
        self._commands.set_role(list(Role)[position])
        self._show_note()

    def _split(self) -> None:
        offset = self._start + self.text.area.selection().start if self.mode.index == _TEXT else 0
        self._state.edit_block("Split block", lambda layout, index: split_text(layout, index, offset), select_new=True)

    def _make_variable(self) -> None:
        index, chosen = self._state.index, self.text.area.selection()
        if index is None or not chosen or self.mode.index != _TEXT:
            self._state.refused.emit("Select the text that changes first, in the block's editor")
            return
        chosen = range(chosen.start + self._start, chosen.stop + self._start)
        suggestion = suggest_name(self._state.layout, index, chosen.start, chosen.stop)
        prompt = "Its name. The selected text becomes its value in the first sample."
        if name := ask_text(self, "Make a variable", prompt, suggestion, "Make variable"):
            self._state.edit(
                "Make variable", lambda layout: make_variable(layout, index, chosen.start, chosen.stop, name.strip())
            )
