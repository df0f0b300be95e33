"""Makes the two sides of a comparison from one layout, and prices the change from one version to another."""

from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.cache.prices import cost_of
from workbench.cache.prompt import Prompt
from workbench.cache.simulator import send_pair
from workbench.core.block import Outline
from workbench.core.layout import Layout
from workbench.core.remark import Remark
from workbench.dialects.render import render, sample_values


class Renders(NamedTuple):
    a: Outline
    b: Outline
    samples: tuple[str, ...] = ()
    """The two samples that were rendered, if that is where the renders differ."""
    assumed: tuple[Remark, ...] = ()


class Changeover(NamedTuple):
    """What putting version B in the place of version A does to the cost of the input, in dollars."""

    once: float
    """What the first call after the change costs beyond a later one."""
    before: float
    """What a call of A costs on a warm cache."""
    after: float

    @property
    def per_call(self) -> float:
        return self.after - self.before


def samples_differ(layout: Layout) -> bool:
    samples = layout.samples
    return len(samples) > 1 and sample_values(layout, samples[0]) != sample_values(layout, samples[1])


def two_renders(estimator: Estimator, layout: Layout) -> Renders:
    """Returns the layout's first two samples or, where those are the same, a call and its next call."""
    if samples_differ(layout):
        first, second = layout.samples[:2]
        return Renders(render(layout, first), render(layout, second), (first, second))
    from workbench.layout.next_call import next_call

    calls = next_call(estimator, layout)
    return Renders(calls.first, calls.second, assumed=calls.assumed)


def changeover(estimator: Estimator, a: Layout, b: Layout) -> Changeover | None:
    """Returns None where a price is unknown."""
    from workbench.layout.next_call import next_call

    old, new = next_call(estimator, a), next_call(estimator, b)
    a_first, b_second = estimator.prepare(old.first), estimator.prepare(new.second)
    before = _cost_after(a_first, estimator.prepare(old.second))
    after = _cost_after(estimator.prepare(new.first), b_second)
    switching = _cost_after(a_first, b_second)
    if before is None or after is None or switching is None:
        return None
    return Changeover(max(0, switching - after), before, after)


def _cost_after(first: Prompt, second: Prompt) -> float | None:
    cost = cost_of(send_pair(first, second)[1].usage, second.rules, second.request)
    return cost.input if cost and not second.rejections else None
