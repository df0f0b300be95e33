"""What Qt itself costs: a bare window's first paint, or a row move in a bare list. Prints seconds."""

import os
import statistics
import sys
import time

from PySide6.QtCore import QAbstractListModel, QModelIndex, QSize, Qt
from PySide6.QtWidgets import QApplication, QListView, QMainWindow, QStyledItemDelegate


class Window(QMainWindow):
    def paintEvent(self, event):
        os._exit(0)


class Rows(QAbstractListModel):
    def __init__(self, count):
        super().__init__()
        self.rows = list(range(count))

    def rowCount(self, parent=None):
        return len(self.rows)

    def data(self, index, role):
        return f"Block {self.rows[index.row()]}" if role == Qt.ItemDataRole.DisplayRole else None

    def move_one(self):
        self.beginMoveRows(QModelIndex(), 1, 1, QModelIndex(), 5)
        self.rows.insert(4, self.rows.pop(1))
        self.endMoveRows()


class CachedHeights(QStyledItemDelegate):
    sizes = tuple(QSize(400, height) for height in (40, 56, 72))

    def sizeHint(self, option, index):
        return self.sizes[index.row() % 3]


def row_move(app, count):
    view, rows = QListView(), Rows(count)
    view.setModel(rows)
    view.setItemDelegate(CachedHeights(view))
    view.resize(800, 700)
    view.show()
    app.processEvents()
    times = []
    for _ in range(15):
        start = time.perf_counter()
        rows.move_one()
        view.viewport().repaint()
        app.processEvents()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    application = QApplication([])
    if sys.argv[1] == "start":
        window = Window()
        window.resize(1360, 840)
        window.show()
        application.exec()
    print(row_move(application, int(sys.argv[1])))
