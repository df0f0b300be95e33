"""The block's editor stands in the side panel, and moves to the wide column when it needs room."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget

from workbench.files.settings import Settings
from workbench.ui.design.panel.block import BlockPanel
from workbench.ui.tasks import single_shot
from workbench.ui.theme import theme
from workbench.ui.widgets.containers import CardFrame, ViewFrame
from workbench.ui.widgets.drawing import draw_box

_HEIGHT_SETTING, _WIDTH_SETTING = "editor_height", "design_panel_width"
_EDITOR_HEIGHT = 440
_HANDLE = 10
_GRIP_WIDTH = 40
_PAUSE_MILLISECONDS = 300


class EditorRoom(QSplitter):
    """It holds the cards, and under them the editor while that is wide. A low window gives it all to the editor."""

    def __init__(self, cards: QWidget, editor: BlockPanel, frame: ViewFrame, settings: Settings) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._cards, self._editor, self._frame, self._settings = cards, editor, frame, settings
        self._wide = CardFrame(margins=(10, 6, 10, 10))
        self._place_in_panel = 0
        self.setHandleWidth(_HANDLE)
        self.addWidget(cards)
        self.addWidget(self._wide)
        self.setStretchFactor(0, 1)
        self.setCollapsible(1, False)
        self._wide.hide()
        self._pause = single_shot(self, self._remember, _PAUSE_MILLISECONDS)
        for splitter in (self, frame):
            splitter.splitterMoved.connect(lambda *_: self._pause.start())

    @property
    def is_wide(self) -> bool:
        return not self._wide.isHidden()

    def widen(self) -> None:
        if self.is_wide:
            return
        self._place_in_panel = self._frame.panel.indexOf(self._editor)
        self._editor.set_wide(True)
        self._wide.body.addWidget(self._editor)
        self._frame.panel.setStretch(self._frame.panel.count() - 1, 1)
        self._wide.show()
        wanted = self._settings.get(_HEIGHT_SETTING, _EDITOR_HEIGHT)
        height = min(max(wanted, 1), self.height() - _HANDLE)
        rest = self.height() - _HANDLE - height
        self.setSizes([rest if rest >= self._cards.minimumSizeHint().height() else 0, height])

    def narrow(self) -> None:
        if self.is_wide:
            self._frame.panel.insertWidget(self._place_in_panel, self._editor, 1)
            self._frame.panel.setStretch(self._frame.panel.count() - 1, 0)
            self._editor.set_wide(False)
            self._wide.hide()
            self.setSizes([self.height(), 0])

    def reveal_editor(self) -> None:
        """Scrolls the side panel to the editor, which the findings may have pushed out of view."""
        if not self.is_wide:
            self._frame.panel.activate()
            self._frame.panel_area.ensureWidgetVisible(self._editor, 0, 0)

    def restore_panel_width(self, least: int) -> None:
        self._frame.setSizes(
            [1, min(max(self._settings.get(_WIDTH_SETTING, least), least), self.screen().size().width())]
        )

    def minimumSizeHint(self) -> QSize:
        """The cards give way to the editor, or a find bar or a notice would push a low window beyond its screen."""
        least = super().minimumSizeHint()
        return QSize(least.width(), self._wide.minimumSizeHint().height() + _HANDLE) if self.is_wide else least

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.is_wide and self.height() < super().minimumSizeHint().height():
            self.setSizes([0, self.height()])

    def createHandle(self) -> QSplitterHandle:
        return _GripHandle(self.orientation(), self)

    def _remember(self) -> None:
        self._settings.set(_WIDTH_SETTING, self._frame.sizes()[-1])
        if self.is_wide:
            self._settings.set(_HEIGHT_SETTING, self.sizes()[1])


class _GripHandle(QSplitterHandle):
    def paintEvent(self, event: QPaintEvent) -> None:
        grip = self.rect().toRectF()
        grip.adjust((grip.width() - _GRIP_WIDTH) / 2, 3, (_GRIP_WIDTH - grip.width()) / 2, -3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_box(painter, grip, 2, theme().border_strong)
