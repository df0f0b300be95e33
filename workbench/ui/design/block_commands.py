"""These commands act on the selected blocks and passages."""

from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from workbench.core.block import Kind, Role, Section
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.core.layout import Layout, Rate
from workbench.dialects import block_edits
from workbench.dialects.splice import Slot
from workbench.files.json_text import check_depth, parse_json
from workbench.report.sentences import words
from workbench.ui.design.selection import Selected
from workbench.ui.design.state import DesignState
from workbench.ui.widgets.controls import action, add_choice, live_menu
from workbench.ui.widgets.dialogs import choose_files

CHANGE_CHOICES: dict[Rate | None, str] = {
    None: "Detect what changes",
    **{rate: f"Changes {rate.label}" for rate in Rate if rate is not Rate.NEVER},
    Rate.NEVER: "Never changes",
}
_NEW_BLOCKS = (
    ("&Tool", Section.TOOLS, Role.SYSTEM),
    ("&System text", Section.SYSTEM, Role.SYSTEM),
    ("&User message", Section.MESSAGES, Role.USER),
    ("&Assistant message", Section.MESSAGES, Role.ASSISTANT),
)
# Providers refuse an empty text block.
_NEW_TEXT = {Role.SYSTEM: "New instructions", Role.USER: "New question", Role.ASSISTANT: "New reply"}
# Anything longer is left to the window, which reads it off the UI thread.
_LONGEST_TOOL_LIST = 1_000_000


class BlockCommands(QObject):
    added = Signal()

    def __init__(self, state: DesignState, view: QWidget) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        self.add = action(self, "&Add a block like this", self._add_like_selected, "Ins")
        self.duplicate = action(self, "D&uplicate", self._duplicate, "Ctrl+D")
        self.merge = action(self, "", self._merge, "Ctrl+M")
        self.delete = action(self, "&Delete", self._delete, "Del")
        self.up = action(self, "Move u&p", partial(self._step, -1), "Alt+Up")
        self.down = action(self, "Move do&wn", partial(self._step, 1), "Alt+Down")
        self.pin = action(self, "P&inned: Optimise leaves it alone", self._toggle_pin)
        self.pin.setCheckable(True)
        self.file = action(self, "", self._toggle_file)
        self.changes = live_menu("How often it c&hanges", view, self._fill_changes)
        self.roles = live_menu("&Role", view, self._fill_roles)
        self.new_menu = QMenu("&New block", view)
        for text, section, role in _NEW_BLOCKS:
            self.new_menu.addAction(action(self, text, partial(self.add_block, section, role)))
        self.new_menu.addAction(action(self, "Tools from the &clipboard", self._paste_clipboard))
        self.list_keys = (self.add, self.delete, self.up, self.down)
        """Their keys mean something else in a text field, so they work only in the list."""
        for each in self.list_keys:
            each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        state.changed.connect(self._enable)
        state.selection_changed.connect(self._enable)

    def actions(self) -> list[QAction | None]:
        settings = (self.roles.menuAction(), self.changes.menuAction(), self.pin, self.file)
        return [self.add, self.duplicate, self.merge, self.delete, None, self.up, self.down, None, *settings]

    def can_change_role(self) -> bool:
        block = self._state.block
        return bool(block and block.section is Section.MESSAGES and block.kind is Kind.TEXT)

    def set_role(self, role: Role) -> None:
        self._state.edit_block("Change role", lambda layout, index: block_edits.set_role(layout, index, role))

    def set_changes(self, rate: Rate | None) -> None:
        from workbench.ui.design.selection_edits import set_rates

        state = self._state
        guesses = state.inspection.assumptions if state.inspection and state.is_inspected else ()
        state.edit(f"Mark {state.selection_name}", lambda layout: set_rates(layout, state.selection, rate, guesses))

    def take_tools(self, text: str) -> bool:
        """Adds pasted text if it is a list of tools, and otherwise returns False."""
        from workbench.layout.convert.pasted_tools import is_tool_list

        try:
            is_tools = len(text) <= _LONGEST_TOOL_LIST and is_tool_list(parse_json(text.lstrip("\ufeff")))
        except WorkbenchError:
            return False
        if is_tools:
            self._paste_tools(text)
        return is_tools

    def _paste_clipboard(self) -> None:
        if (text := QApplication.clipboard().text()).lstrip("\ufeff").lstrip().startswith(("[", "{")):
            self._paste_tools(text)
        else:
            self._state.refused.emit("Copy a list of tools as JSON first, such as the result of MCP's tools/list")

    def _paste_tools(self, text: str) -> None:
        """Adds the tools after the selected one, or else after the last."""
        from workbench.layout.convert.pasted_tools import add_tools

        state, told = self._state, []

        def add(layout: Layout) -> Layout:
            check_depth(value := parse_json(text.lstrip("\ufeff")))
            tools = add_tools(state.estimator, layout, self._gap_in(Section.TOOLS), value)
            told.append(f"Added {plural(tools.added, 'tool')}")
            if tools.repeated:
                told.append(f"These names were taken, so their tools are left out: {', '.join(tools.repeated)}")
            told.extend(map(words, tools.losses))
            return tools.layout

        if state.edit("Paste tools", add, select_new=True):
            state.told.emit(" ".join(map(sentence, told)))

    def _gap_in(self, section: Section) -> int:
        span, last = self._state.layout.outline.section(section), self._state.selection[-1:]
        return last[0].block + 1 if last and last[0].block in span else span.stop

    def add_block(self, section: Section, role: Role) -> None:
        """Adds a block after the selected one if that is in the section, and otherwise at the section's end."""
        gap = self._gap_in(section)

        def add(layout: Layout) -> Layout:
            if section is Section.TOOLS:
                return block_edits.add_tool(layout, gap)
            return block_edits.add_text(layout, Slot(section, gap), _NEW_TEXT[role], role)

        if self._state.edit("Add block", add, select_new=True):
            self.added.emit()

    def _add_like_selected(self) -> None:
        block = self._state.block
        self.add_block(*((block.section, block.role) if block else (Section.MESSAGES, Role.USER)))

    def _step(self, step: int) -> None:
        from workbench.ui.design.cards.selection_moves import step_selection

        state, rows = self._state, self._state.open_blocks.rows
        label = f"Move {state.selection_name}"
        state.edit(label, lambda layout: step_selection(layout, state.selection, rows, step, state.rules))

    def _duplicate(self) -> None:
        from workbench.ui.design.selection_edits import duplicate_all

        state = self._state
        label = f"Duplicate {state.selection_name}"
        state.edit(label, lambda layout: duplicate_all(layout, state.selection), select_new=True)

    def _merge(self) -> None:
        from workbench.ui.design.selection_edits import merge_all

        state, blocks, sentences = self._state, [each.block for each in self._state.selection], []

        def merge(layout: Layout) -> Layout:
            merged, told = merge_all(layout, blocks if state.several else [blocks[0], blocks[0] + 1])
            sentences.append(told)
            return merged

        if state.edit("Merge blocks", merge):
            state.select(blocks[0])
            state.told.emit(sentences[0])

    def _delete(self) -> None:
        from workbench.ui.design.selection_edits import delete_all

        state, selection = self._state, self._state.selection
        if state.edit(f"Delete {state.selection_name}", partial(delete_all, selection=selection)) and state.layout.ids:
            first = selection[0]
            state.select_at(min(first.block, len(state.layout.ids) - 1), first.start if first.kind else None)

    def _toggle_pin(self) -> None:
        from workbench.ui.design.selection_edits import set_notes

        pinned, blocks = self.pin.isChecked(), [each.block for each in self._state.selection]
        self._state.edit("Pin block" if pinned else "Unpin block", partial(set_notes, indexes=blocks, pinned=pinned))

    def _toggle_file(self) -> None:
        from workbench.files.followed import follow

        document, note = self._state.document, self._state.note
        if document is None or note is None:
            return
        if note.file:
            self._state.edit_note("Stop following a file", file=None)
        elif document.path is None or document.is_import:
            self._state.refused.emit("Save this as a layout first: a block follows a file in the layout's folder")
        elif paths := choose_files(self._view, "Take the text from a file", folder := document.path.parent):
            self._state.edit_block("Follow a file", lambda layout, at: follow(layout, at, paths[0], folder))

    def _fill_changes(self, menu: QMenu) -> None:
        state = self._state
        rates = {rate for each in state.selection for rate in _rates_of(state.layout, each)}
        for rate, text in CHANGE_CHOICES.items():
            add_choice(menu, text, rates == {rate}, partial(self.set_changes, rate))

    def _fill_roles(self, menu: QMenu) -> None:
        if block := self._state.block:
            for role in Role:
                add_choice(menu, role.capitalize(), role is block.role, partial(self.set_role, role))

    def _enable(self) -> None:
        state, note = self._state, self._state.note
        for each in filter(None, self.actions()):
            each.setEnabled(note is not None)
        for each in (self.add, self.new_menu.menuAction()):
            each.setEnabled(state.document is not None)
        is_text = bool(state.block and state.block.kind is Kind.TEXT)
        self.merge.setEnabled(is_text and state.part is None and not any(each.kind for each in state.several))
        self.merge.setText("&Merge the selected blocks" if state.several else "&Merge with the next block")
        self.roles.menuAction().setEnabled(self.can_change_role() and not state.several)
        self.file.setEnabled(note is not None and not state.several)
        self.pin.setChecked(bool(note and note.pinned))
        self.file.setText("Stop following its &file" if note and note.file else "Take the text from a &file…")


def _rates_of(layout: Layout, selected: Selected) -> set[Rate | None]:
    note = layout.note(selected.block)
    if selected.kind is None:
        return {note.changes}
    variables = [layout.variable(span.variable) for span in note.spans if selected.start <= span.start < selected.end]
    return {each.rate for each in variables if each} or {None}
