"""Compare's find bar searches both panes, including text that is folded away."""

from collections.abc import Callable
from itertools import islice

from workbench.ui.compare.diff_model import SIDES, A, B, Check, DiffCursor, DiffItem, DiffModel, TextPair
from workbench.ui.compare.panes import DiffPanes
from workbench.ui.tasks import Job
from workbench.ui.widgets.find_bar import MOST_MATCHES, FindBar, pattern_for, starts_of


class PaneFindBar(FindBar[DiffCursor]):
    def __init__(self, panes: DiffPanes) -> None:
        super().__init__("Find in A and B", panes)
        self._panes = panes

    def look_for(self, text: str) -> Callable[[Job], list[DiffCursor]] | None:
        diff = self._panes.diff
        self._panes.pattern = pattern_for(text) if text else None
        self._panes.viewport().update()
        return (lambda job: find_all(diff, text, job.check)) if diff else None

    def go_to(self, match: DiffCursor) -> None:
        self._panes.go_to(match)


def find_all(diff: DiffModel, text: str, check: Check) -> list[DiffCursor]:
    """Returns the matches in reading order. Text that both sides share is found once."""
    found = []
    for item in diff.items:
        for text_pair in item.text_pairs:
            found += _in_text_pair(item, text_pair, text, check)
            if len(found) >= MOST_MATCHES:
                return found[:MOST_MATCHES]
    return found


def _in_text_pair(item: DiffItem, text_pair: TextPair, text: str, check: Check) -> list[DiffCursor]:
    sides = SIDES if text_pair.marks else (B,)
    starts = {side: list(islice(starts_of(text, text_pair.text(side), check), MOST_MATCHES)) for side in sides}
    in_b = set(starts[B])
    only_a = [DiffCursor(item, text_pair, A, at) for at in starts.get(A, ()) if text_pair.across(A, at) not in in_b]
    return sorted([*only_a, *(DiffCursor(item, text_pair, B, at) for at in starts[B])], key=lambda cursor: cursor.on(B))
