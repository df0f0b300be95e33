"""Reads and writes lengths of time as people type and read them."""

import re

from workbench.core.errors import WorkbenchError

MINUTE, HOUR, DAY = 60, 3600, 86400
DAYS_A_MONTH = 30
_LONGEST = 3650 * DAY
_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), MINUTE),
    **dict.fromkeys(("h", "hr", "hour"), HOUR),
    **dict.fromkeys(("d", "day"), DAY),
    **dict.fromkeys(("w", "week"), 7 * DAY),
}
_UNITS |= {f"{name}s": size for name, size in _UNITS.items() if len(name) > 1}
# "1,000s" could be one second or a thousand, so a comma takes at most two decimals.
_PART = re.compile(r"\s*(\d{1,12}(?:\.\d+|,\d\d?)?)\s*([a-z]+)\s*", re.ASCII)


def parse_duration(text: str) -> float:
    """Returns the seconds in a text such as `90s`, `4.5 min` or `1h30m`.

    A bare number is refused, because it could be seconds or minutes.
    """
    typed = " ".join(text.lower().split())
    parts = _PART.findall(typed)
    if not parts or _PART.sub("", typed) or any(unit not in _UNITS for _, unit in parts):
        raise WorkbenchError(f"“{text}” is not a length of time: give a number and a unit, as in 30s, 20m, 1h or 2d")
    seconds = sum(float(number.replace(",", ".")) * _UNITS[unit] for number, unit in parts)
    if seconds > _LONGEST:
        raise WorkbenchError(f"“{text}” is more than ten years")
    return seconds


def daily_calls(calls: int, seconds: float) -> float | None:
    """Returns the calls a day of a log that covers so long. A log of one moment says nothing of a day."""
    return (calls - 1) * DAY / seconds if seconds >= MINUTE else None


def is_short_log(seconds: float | None) -> bool:
    """The first and the last call of a whole day's log are somewhat less than 24 hours apart."""
    return seconds is not None and seconds < 22 * HOUR


def duration(seconds: float) -> str:
    """Writes a length of time in its two largest units, such as `1 h 5 min`, which `parse_duration` can read."""
    rest = round(seconds)
    parts: list[str] = []
    for size, name in ((DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (1, "s")):
        number, rest = divmod(rest, size)
        if number or parts:
            parts.append(f"{number} {name}" if number else "")
    return " ".join(parts[:2]).strip() or "0 s"
