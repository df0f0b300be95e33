"""The calls that a layout gets, and what they cost when they are sent as that layout would send them."""

from workbench.layout.workload.calls import WorkloadCall, calls_of, described, with_calls, workload_of
from workbench.layout.workload.cost import PREVIEW_CALLS, REPORT_CALLS, WorkloadCost, replay
from workbench.layout.workload.sending import LogSender, as_sent

__all__ = [
    "PREVIEW_CALLS",
    "REPORT_CALLS",
    "LogSender",
    "WorkloadCall",
    "WorkloadCost",
    "as_sent",
    "calls_of",
    "described",
    "replay",
    "with_calls",
    "workload_of",
]
