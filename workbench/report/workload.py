"""Says which calls a month's dollars stand for."""

from typing import TYPE_CHECKING

from workbench.core.durations import duration
from workbench.core.figures import plural

if TYPE_CHECKING:
    from workbench.layout.workload import WorkloadCost


ONLY_THE_TEMPLATE = "This prices only the file's text, not the tools and messages that your code adds."


def in_conversations(turns: float) -> str:
    return "" if turns == 1 else f", in conversations of {round(turns, 1):g} calls"


def workload_sentence(cost: "WorkloadCost") -> str:
    workload = cost.workload
    daily = f"{workload.calls_per_day:,.0f}" if workload.calls_per_day >= 10 else f"{workload.calls_per_day:.2g}"
    replies = "" if cost.usage.output else " The cost leaves out the model's replies."
    if not cost.from_log:
        people = f"{plural(workload.users, 'user')}{in_conversations(workload.turns)}"
        is_measured = workload.log or workload.log_seconds
        how = f"A month is 30 days of {daily} calls each," if is_measured else f"This assumes {daily} calls a day"
        return f"{how} from {people}.{replies}"
    source = f"the {plural(cost.calls, 'call')} in {workload.log or 'the log'}"
    if workload.log_seconds is None:
        return f"This assumes {daily} calls a day like {source}.{replies}"
    how = "extrapolated" if cost.extrapolated else "measured"
    return f"A month is 30 days of {daily} calls each, {how} from {source} ({duration(workload.log_seconds)}).{replies}"
