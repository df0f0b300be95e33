"""The options that describe a layout's workload."""

from dataclasses import asdict, dataclass, replace
from math import isfinite
from typing import Annotated

from workbench.cache.estimator import Estimator
from workbench.cli.command_signature import Option
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout, Schedule
from workbench.layout.workload import described
from workbench.session import OpenedPrompts

_MOST = 10**12
_MOST_TURNS = 200


@dataclass
class WorkloadOptions:
    calls_per_day: Annotated[
        float | None, Option(min=0.01, max=_MOST, metavar="N", help="The workload's calls a day.")
    ] = None
    users: Annotated[int | None, Option(min=1, max=_MOST, metavar="N", help="How many users make them.")] = None
    turns: Annotated[
        float | None, Option(min=1, max=_MOST_TURNS, metavar="N", help="The calls of an average conversation.")
    ] = None
    reply_tokens: Annotated[
        int | None, Option(min=0, max=_MOST, metavar="N", help="The tokens of an average reply.")
    ] = None

    @property
    def given(self) -> bool:
        return any(value is not None for value in asdict(self).values())

    def applied(self, estimator: Estimator, layout: Layout, schedule: Schedule | None = None) -> Layout:
        if not all(isfinite(value or 0) for value in asdict(self).values()):
            raise WorkbenchError("a workload's figures have to be numbers")
        return described(estimator, layout, **asdict(self), schedule=schedule)

    def for_prompts(self, estimator: Estimator, found: OpenedPrompts) -> OpenedPrompts:
        """A log's calls a day are shared among its prompts as its calls are."""
        if not self.given:
            return found
        if found.log and replace(self, calls_per_day=None).given:
            raise WorkbenchError("a log shows its own users, turns and replies: give only --calls-per-day with it")
        sizes = [len(each.layout.workload.calls) if found.log and each.layout.workload else 1 for each in found.prompts]
        prompts = []
        for opened, size in zip(found.prompts, sizes, strict=True):
            own = replace(self, calls_per_day=self.calls_per_day and self.calls_per_day * size / sum(sizes))
            prompts.append(replace(opened, layout=own.applied(estimator, opened.layout)))
        return found._replace(prompts=prompts)
