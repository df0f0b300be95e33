"""This module puts the Design view together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QSizePolicy, QStackedLayout, QWidget

from workbench.files.examples import examples
from workbench.report.inspection import status_line
from workbench.ui.design.block_commands import BlockCommands
from workbench.ui.design.breakpoint_commands import BreakpointCommands
from workbench.ui.design.cards.card_list import CardList
from workbench.ui.design.editor_room import EditorRoom
from workbench.ui.design.layout_commands import LayoutCommands
from workbench.ui.design.panel.block import BlockPanel
from workbench.ui.design.panel.findings import FindingsPanel
from workbench.ui.design.panel.questions import QuestionsPanel
from workbench.ui.design.panel.variables import VariablesPanel
from workbench.ui.design.review import BackgroundReview
from workbench.ui.design.source_lines import DesignLines
from workbench.ui.design.state import DesignState
from workbench.ui.design.summary import CostSummary
from workbench.ui.design.template_bar import TemplateBar
from workbench.ui.document import Document
from workbench.ui.view import View
from workbench.ui.widgets.containers import Callout, EmptyState, ViewFrame, as_widget, column, row
from workbench.ui.widgets.controls import Button, action, fill_menu
from workbench.ui.widgets.dialogs import confirm
from workbench.ui.widgets.text import Label, Tone, tooltip
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.ui.design.find_bar import BlockFindBar
    from workbench.ui.design.selection_bar import SelectionBar

_PANEL_WIDTH = 348
_LONGEST_NOTICE = 500


class DesignView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        state = self.state = DesignState(workspace, self)
        self.review = BackgroundReview(state)
        self.blocks = BlockCommands(state, self)
        self.breakpoints = BreakpointCommands(state, self)
        self.commands = LayoutCommands(state, self)
        self.block_menu = QMenu(self)
        self.summary = CostSummary(state, self.review)
        self.cards = CardList(state)
        optimise = Button(
            "Optimise layout…", self.commands.optimise.trigger, flat=True, tip="Preview every fix at once"
        )
        self.findings = FindingsPanel(state, self.review, optimise)
        self.questions = QuestionsPanel(state)
        self.block = BlockPanel(state, self.blocks, self.block_menu)
        self.variables = VariablesPanel(state, self.block.make_variable)
        self.template = TemplateBar(state)
        self.lines = DesignLines(state, self.review, self.findings, self.block.source)
        self.notice = Label(wrap=True)
        """This says why the last edit was refused, or what it did."""
        self.grows = QCheckBox("The conversation grows")
        self.grows.setToolTip(tooltip("The next call keeps all of this and adds a turn, as a chat or an agent does."))
        self.settings = action(self, "Re&quest settings", self._edit_settings)
        self._notice_box = Callout(self.notice)
        self.frame = ViewFrame(_PANEL_WIDTH)
        fill_menu(self.block_menu, self._block_actions())
        # Qt styles a widget again each time that it or anything around it gets a parent, so the outside comes first.
        self._pages = QStackedLayout(self)
        self._add_empty_page()
        self._pages.addWidget(self.frame)
        self._arrange_list()
        self._arrange_panel()
        self._connect()
        state.show(None)

    def _add_empty_page(self) -> None:
        example = Button("Open an example", lambda: self.workspace.open_example(examples()[0]))
        run = Button("Run a program…", self.workspace.run_requested.emit, primary=True)
        hint = "Run your program, drop its template or source file here, or paste a request body with Ctrl+V."
        self.empty = EmptyState("See what your next call reads from the cache", hint, run, example)
        self._pages.addWidget(self.empty)

    def _arrange_list(self) -> None:
        """Whatever comes and goes stands under the cards, so that they never shift beneath the mouse."""
        self.cards.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        add = Button("+ Add block", menu=self.blocks.new_menu, flat=True)
        edit = Button("Edit", self.start_editing, flat=True, tip="Edit the selected card (Enter, or a double click)")
        settings = Button(
            "Request settings", self.settings.trigger, flat=True, tip="The request's other fields, as JSON"
        )
        self._links = as_widget(row(add, edit, settings, None, self.grows, spacing=0))
        self._list = column(self.cards, self._links, spacing=4, grow=self.cards)
        self._list.addStretch()
        self.room = EditorRoom(as_widget(self._list), self.block, self.frame, self.workspace.settings)
        main = self.frame.main
        main.setSpacing(4)
        for part in (self.template, self.summary, self.room, self.summary.doubts, self._notice_box):
            main.addWidget(part, int(part is self.room))

    @cached_property
    def find_bar(self) -> "BlockFindBar":
        from workbench.ui.design.find_bar import BlockFindBar

        bar = BlockFindBar(self.state, self.block, self)
        bar.found.connect(self.cards.reveal_selection)
        bar.found.connect(self.room.reveal_editor)
        self.frame.main.addWidget(bar)
        return bar

    @cached_property
    def selection_bar(self) -> "SelectionBar":
        from workbench.ui.design.selection_bar import SelectionBar

        bar = SelectionBar(self.blocks)
        self._list.insertWidget(self._list.indexOf(self._links), bar)
        return bar

    def _arrange_panel(self) -> None:
        """The buttons stay in view while the rest of the panel scrolls."""
        frame = self.frame
        frame.panel.setContentsMargins(16, 8, 16, 0)
        more = Button("More", menu=fill_menu(QMenu(self), [self.block.search, *self.commands.further_actions()]))
        copy = Button("Copy as", menu=self.commands.export_menu)
        report = Button(
            "Report…",
            self.commands.report.trigger,
            tip="Write one page to hand on: the faults, the fixes and the saving",
        )
        buttons = row(copy, report, more, None, spacing=6, margins=(16, 10, 16, 14))
        frame.panel_area.setMinimumWidth(_PANEL_WIDTH)
        side = QWidget(autoFillBackground=True)
        side.setBackgroundRole(QPalette.ColorRole.Base)
        side.setLayout(whole := column(frame.panel_area, spacing=0))
        frame.addWidget(side)
        for part in (self.findings, self.questions, self.block, self.variables):
            frame.panel.addWidget(part, int(part is self.block))
        frame.panel.addStretch()
        whole.addLayout(buttons)
        self.room.restore_panel_width(_PANEL_WIDTH)

    def _connect(self) -> None:
        cards = self.cards
        cards.addActions(self.blocks.list_keys)
        cards.marker_toggled.connect(self.breakpoints.toggle_at)
        cards.marker_menu_requested.connect(self.breakpoints.menu.popup)
        cards.block_menu_requested.connect(self.block_menu.popup)
        cards.activated.connect(self.start_editing)
        self.blocks.added.connect(lambda: self.start_editing(select_all=True))
        self.block.room_toggled.connect(lambda: self.stop_editing() if self.room.is_wide else self.start_editing())
        self.block.search_requested.connect(lambda: self.find_bar.open_bar())
        self.review.changed.connect(lambda: cards.show_blame(self.review.blamed))
        self.state.selection_changed.connect(self._show_selection_bar)
        self.state.changed.connect(self._refresh)
        self.state.selection_changed.connect(self._notice_box.hide)
        self.review.changed.connect(lambda: self.questions.show_questions(self.review.questions, self.review.certain))
        self.findings.revealed.connect(self.cards.reveal_selection)
        self.findings.revealed.connect(self.block.show_what_changes)
        self.grows.clicked.connect(self._set_grows)
        self.state.refused.connect(lambda reason: self._show_notice(reason, "danger"))
        self.state.told.connect(lambda changes: self._show_notice(changes, "muted"))
        self.workspace.current_changed.connect(self._follow_current)
        self.workspace.place_requested.connect(self._show_place)
        self.workspace.estimates_changed.connect(self.state.inspect_again)

    def menu_actions(self) -> Sequence[QAction | None]:
        block = fill_menu(QMenu("&Block", self), self._block_actions())
        editing = (self.blocks.new_menu.menuAction(), block.menuAction(), self.variables.samples.menuAction())
        evidence = (self.summary.edit_workload, self.questions.second.menuAction())
        repairs = (self.template.apply, self.findings.fix_first, *self.commands.actions())
        return [*editing, self.block.search, self.settings, *evidence, None, *repairs]

    def start_editing(self, select_all: bool = False) -> None:
        self.room.widen()
        self.cards.show_selection()
        self.block.start_editing(select_all)

    def stop_editing(self) -> None:
        self.room.narrow()
        self.cards.setFocus()

    def take_focus(self) -> None:
        if self.room.is_wide:
            self.block.start_editing()
        elif self.state.document:
            self.cards.setFocus()
        else:
            super().take_focus()

    def take_text(self, text: str) -> bool:
        return self.state.document is not None and self.blocks.take_tools(text)

    def may_close(self) -> bool:
        return all(map(self.may_close_document, self.workspace.documents))

    def may_close_document(self, document: Document) -> bool:
        text = f"JSON that you typed in {document.title} is not valid yet, so it is not part of the layout."
        return not self.block.has_draft(document) or confirm(self, "Discard unfinished JSON?", text, "Discard")

    def shut_down(self) -> None:
        self.state.pause()
        self.review.shut_down()
        self.lines.shut_down()
        self.commands.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        if self.state.document is None:
            self.cards.setFocus()
        self._follow_current()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.state.pause()
            self.review.shut_down()
            self.lines.shut_down()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.stop_editing()
        else:
            super().keyPressEvent(event)

    def _block_actions(self) -> list[QAction | None]:
        text_edits = (self.block.make_variable, self.block.split)
        return [*self.blocks.actions(), None, *self.breakpoints.actions(), None, *text_edits]

    def _follow_current(self) -> None:
        if self.isVisible():
            if self.room.is_wide and self.state.document is not self.workspace.current:
                self.stop_editing()
            self.state.show(self.workspace.current)

    def _show_place(self, index: int, offset: int) -> None:
        if self.state.document is self.workspace.current:
            self.state.select_at(index, offset)
            self.cards.reveal_selection()

    def _edit_settings(self) -> None:
        self.state.select(None)
        self.start_editing()

    def _show_selection_bar(self) -> None:
        several = bool(self.state.several)
        if several or self._links.isHidden():
            self._links.setVisible(not several)
            self.selection_bar.count.setText(f"{self.state.selection_name} selected")
            self.selection_bar.setVisible(several)

    def _set_grows(self, grows: bool) -> None:
        self.state.edit("Switch the growing conversation", lambda layout: replace(layout, grows=grows))

    def _show_notice(self, text: str, tone: Tone) -> None:
        self.notice.setText(shorten(text, _LONGEST_NOTICE, placeholder="…"))
        self.notice.set_tone(tone)
        self._notice_box.set_tone(tone)
        self._notice_box.setVisible(bool(text))

    def _refresh(self) -> None:
        document, inspection = self.state.document, self.state.inspection
        self._pages.setCurrentWidget(self.frame if document else self.empty)
        self._notice_box.hide()
        self._show_selection_bar()
        self.grows.setChecked(bool(inspection and inspection.call.grows))
        self.settings.setEnabled(document is not None)
        self.set_status(f"{status_line(inspection)} · {inspection.layout.request.dialect.label}" if inspection else "")
