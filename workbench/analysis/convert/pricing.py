"""What one layout's next call costs on several models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.analysis.convert.conversion import convert
from workbench.core.layout import Layout

if TYPE_CHECKING:
    from workbench.analysis.inspection import Inspection


@dataclass(frozen=True)
class Quote:
    provider: str
    model: str
    inspection: "Inspection"
    """Of the converted layout, with its `usage`, `cost`, `headline` and `doubts`."""
    losses: tuple[str, ...]

    @property
    def dollars(self) -> float | None:
        """The next call's input on a warm cache. None when the price is unknown or the call would be rejected."""
        cost = self.inspection.cost
        return cost.input if cost and not self.inspection.rejected else None


def price_on(layout: Layout, models: Iterable[tuple[str, str]], sample: str | None = None) -> Iterator[Quote]:
    """One quote for each provider and model, in their order, worked out as it is asked for."""
    # Rendering and importing use this package too, and need no simulator.
    from workbench.analysis.inspection import inspect

    for provider, model in models:
        converted, losses = convert(layout, provider, model)
        yield Quote(provider, model, inspect(converted, sample), losses)
