"""Words and figures that the causes, the terminal and the window share."""

from datetime import datetime

from workbench.core.figures import UNKNOWN


def call_name(index: int) -> str:
    return f"call {index + 1:,}"


def clock(time: datetime | None) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M:%S") if time else ""


def wait(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.2f} s"


def marked(figure: str, estimated: bool) -> str:
    return f"≈{figure}" if estimated and figure != UNKNOWN else figure
