"""This module describes what stands on each side, and compares the two off the UI thread."""

from dataclasses import dataclass
from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.core.block import Outline
from workbench.core.cause import Cause
from workbench.core.layout import Layout
from workbench.diagnose import Comparison, Diagnosis, compare
from workbench.dialects.render import render
from workbench.dialects.secrets import public_outline
from workbench.layout.next_call import next_call
from workbench.layout.take_version import can_take
from workbench.layout.versions import changeover, samples_differ
from workbench.report.comparison import changeover_sentences, message
from workbench.report.sentences import words
from workbench.ui.compare.cache_order import cache_order_diff
from workbench.ui.compare.diff_model import Check, DiffModel, FileContent, file_diff
from workbench.ui.document import Document

# Any other difference may be one customer's name or documents, which B must never get from A.
_ACCIDENTS = {
    Cause.WHITESPACE,
    Cause.UNICODE,
    Cause.KEY_ORDER,
    Cause.TOOL_ORDER,
    Cause.SETTING,
    Cause.MODEL,
    Cause.LOOKBACK,
}


class Side(NamedTuple):
    document: Document
    sample: str | None = None
    next_call: bool = False
    saved: bool = False

    @property
    def layout(self) -> Layout:
        return (self.saved and self.document.saved_layout) or self.document.layout

    @property
    def name(self) -> str:
        variant = (
            "next call" if self.next_call else "as saved" if self.saved else self.sample and f"sample {self.sample}"
        )
        return f"{self.document.title}, {variant}" if variant else self.document.title


Sides = tuple[Side, Side]


def renders_of(document: Document) -> Sides:
    if samples_differ(document.layout):
        first, second = document.layout.samples[:2]
        return Side(document, first), Side(document, second)
    return Side(document), Side(document, next_call=True)


def variants_of(document: Document) -> list[Side]:
    """Returns the forms in which a document can be compared: as it is, as saved, each sample and its next call."""
    layout = document.layout
    samples = [Side(document, sample) for sample in layout.samples] if layout.variables else []
    saved = [Side(document, saved=True)] if document.modified and document.saved_layout else []
    return [Side(document), *saved, *samples, Side(document, next_call=True)]


@dataclass(frozen=True, eq=False)
class ComparedSides:
    """Holds all that the view shows of two sides, as they stood at one moment."""

    sides: Sides
    layouts: tuple[Layout, Layout]
    comparison: Comparison
    diff: DiffModel
    assumptions: tuple[str, ...]
    changeover: tuple[str, ...]
    message: str
    """Wording a long text takes time, so it is done off the UI thread too."""

    @property
    def b_is_editable(self) -> bool:
        """A render follows from its layout, so it cannot be repaired apart from the other render."""
        a, b = self.sides
        return not (b.saved or b.next_call or a.next_call) and (a.document is not b.document or a.saved)

    @property
    def are_two_documents(self) -> bool:
        return self.sides[0].document is not self.sides[1].document

    def may_take(self, found: Diagnosis) -> bool:
        """Returns whether this break is an accidental edit that B can undo by taking A's version."""
        # An image or a cited document counts as a setting, but is somebody's content.
        is_content = found.setting in ("images", "citations")
        return (
            self.b_is_editable
            and not is_content
            and found.cause in _ACCIDENTS
            and can_take(self.comparison.pair, found)
        )


def compare_sides(
    estimator: Estimator, sides: Sides, layouts: tuple[Layout, Layout], as_files: bool, are_versions: bool, check: Check
) -> ComparedSides:
    (a, a_assumed), (b, b_assumed) = (
        _rendered(estimator, side, layout) for side, layout in zip(sides, layouts, strict=True)
    )
    first = estimator.prepare(public_outline(a))
    check()
    comparison = compare(first, estimator.prepare(public_outline(b)))
    check()
    # This property is cached, so reading it here spares the UI thread the work.
    _ = comparison.harmless
    if as_files:
        old, new = (
            FileContent(side.name, outline, layout.source if outline is layout.outline else None)
            for side, layout, outline in zip(sides, layouts, (a, b), strict=True)
        )
        diff = file_diff(old, new)
    else:
        diff = cache_order_diff(comparison, (_names(layouts[0], a), _names(layouts[1], b)), check)
    diff.is_harmless = comparison.diagnosis is None
    costs = changeover(estimator, *layouts) if are_versions else None
    assumed = b_assumed or a_assumed
    return ComparedSides(sides, layouts, comparison, diff, assumed, changeover_sentences(costs), message(comparison))


def _rendered(estimator: Estimator, side: Side, layout: Layout) -> tuple[Outline, tuple[str, ...]]:
    if not side.next_call:
        return render(layout, side.sample if side.sample in layout.samples else None), ()
    calls = next_call(estimator, layout)
    return calls.second, tuple(map(words, calls.assumed))


def _names(layout: Layout, outline: Outline) -> dict[int, str]:
    """Returns the user's names for blocks, or none for a next call that has grown and so has other indexes."""
    if len(outline.blocks) != len(layout.ids):
        return {}
    return {layout.ids.index(key): note.name for key, note in layout.notes.items() if note.name}
