"""What the Design view and `workbench inspect` show of a layout: its next call on a warm cache."""

from workbench.analysis.inspection.cards import Card, Tag, block_title, card
from workbench.analysis.inspection.lines import Boundary, BreakpointReport, Standing
from workbench.analysis.inspection.report import Inspection, inspect

__all__ = [
    "Boundary",
    "BreakpointReport",
    "Card",
    "Inspection",
    "Standing",
    "Tag",
    "block_title",
    "card",
    "inspect",
]
