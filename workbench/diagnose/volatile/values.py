"""Knows how clocks, dates and ids are spelled, and how to make another one in the same spelling.

The patterns are for `lowered` text. Every repeat in them is bounded, so that no text can make them slow.
"""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from workbench.core.layout import Rate
from workbench.core.patterns import compiled

_MONTH = (
    r"(?:jan(?:uary|uar|vier|eiro)?|feb(?:ruary|ruar|rero)?|mar(?:ch|zo|ço|s)?|apr(?:ile?)?|ma(?:yo?|io?)"
    r"|jun(?:e|io?|ho)?|jul(?:y|io?|ho)?|aug(?:ust)?|sep(?:t(?:ember|embre|iembre)?)?|o[ck]t(?:ober|obre|ubre)?"
    r"|nov(?:ember|embr[eo]|iembre)?|de[cz](?:ember|embro)?|märz|février|avril|juin|juillet|août|décembre"
    r"|enero|abril|agosto|dicie?mbre|fevereiro|setembro|outubro)(?![a-z])\.?"
)
WEEKDAY = (
    r"(?:(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo)(?![a-z])"
    r"|[월화수목금토일]요일|[月火水木金土日]曜日?|(?:星期|周|週)[一二三四五六日天]|[(（][월화수목금토일月火水木金土日][)）])"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"[0-3]?\d(?:st|nd|rd|th|er)?(?!\d)"
_HAN = "[〇零一二三四五六七八九十]"
DATE = (
    rf"(?:{_YEAR}(?:-[01]?\d-|/[01]?\d/|\. ?[01]?\d\. ?)[0-3]?\d(?!\d)"
    rf"|[0-3]?\d(?:-[0-3]?\d-|/[0-3]?\d/|\.[0-3]?\d\.){_YEAR}(?!\d)|[0-3]?\d/[0-3]?\d/\d\d(?!\d)"
    r"|(?<![\d.])(?:[23]\d(?:\.[01]\d\.|-[01]\d-|\. [01]?\d\. )[0-3]?\d|[0-3]\d\.[01]\d\.[23]\d)(?![.-]?\d)"
    rf"|(?:(?:\d{{2,4}}|[令民][和國]\d{{1,3}}) ?[년年] ?)?\d\d? ?[월月] ?\d\d? ?[일日号號]"
    rf"|{_YEAR} ?[년年] ?\d\d? ?[월月]"
    rf"|{_HAN}{{4}}年{_HAN}{{1,2}}月{_HAN}{{1,3}}[日号]"
    rf"|{_DAY}\.?[ -](?:of |de )?{_MONTH}(?:,?[ -](?:de )?{_YEAR})?"
    rf"|{_MONTH} {{1,2}}(?:{_YEAR}|{_DAY}(?!:)(?:,? {_YEAR})?)"
    rf"|20\d\d[01]\d[0-3]\d(?!\d))"
)
_HALF = r"(?:\s?[ap]\.?m\b)"
# After hours and minutes alone, a dash opens a range and not a time zone.
_ZONE = (
    r"(?:z\b|(?: ?\+| -(?=\d{4})|(?<![^:.\d]\d\d:\d\d)(?<!^\d\d:\d\d)-)\d\d:?\d\d"
    r"| (?:utc|gmt|[a-z]{1,2}[sd]t|cet)\b(?:[+-]\d{1,4}(?::\d\d)?)?)"
)
TIME = (
    rf"(?:(?:오전|오후|午前|午後|[上下中]午|晚上|凌晨) ?)?"
    rf"(?:[0-2]?\d[:：][0-5]\d(?:[:：][0-5]\d(?:[.,]\d{{1,9}})?)?(?!\d){_HALF}?{_ZONE}?"
    rf"|\d\d? ?[시時时点點](?![간間间])(?: ?\d\d? ?[분分](?: ?\d\d? ?[초秒])?)?|[01]?\d{_HALF}|[0-2]?\dh[0-5]\d\b)"
)
_EPOCH = r"1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d{1,9})?(?!\d)"
_JOIN = r"(?:t|_|[,.]?\s{0,2}(?:at |um |à |a las |[-–|@] )?)"
START = r"(?<![0-9a-z])"
MOMENT = (
    rf"{START}(?:(?:{WEEKDAY},? ?(?:the |den |le )?)?{DATE}(?:\.? ?\(?{WEEKDAY}\)?)?"
    rf"(?:{_JOIN}{TIME}(?: {_YEAR})?|[t_-][0-2]\d-?[0-5]\d-?[0-5]\dz?)?"
    rf"|(?:{WEEKDAY},? (?:at )?)?{TIME}(?:,? (?:on )?(?:{WEEKDAY},? )?{DATE})?"
    rf"|20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d(?!\d)|{_EPOCH})"
)
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LONGEST = 128
_TIME_OF_DAY = compiled(r"\d(?:[:：h]\d\d| ?[시時时点點]|\s?[ap]\.?m|\d{9}|[t_-]\d\d-?\d\d-?\d\d)")


class VolatileKind(StrEnum):
    CLOCK = "clock"
    DATE = "date"
    UUID = "UUID"
    HASH = "hash"
    NUMBER = "long number"
    REQUEST_ID = "request id"
    SESSION_ID = "session id"
    USER_ID = "user id"

    @property
    def rate(self) -> Rate:
        return _SLOWER.get(self, Rate.CALL)


_SLOWER = {VolatileKind.DATE: Rate.DAY, VolatileKind.SESSION_ID: Rate.CONVERSATION, VolatileKind.USER_ID: Rate.USER}


class VolatileValue(NamedTuple):
    start: int
    end: int
    """The start and the end are counted in code points."""
    kind: VolatileKind
    label: str
    """The words that introduce it, in lower case. They stay the same when the value or its place changes."""

    @property
    def rate(self) -> Rate:
        return self.kind.rate


def lowered(text: str) -> str:
    """Lowers the case and keeps every offset. The dotted capital I is the one letter that `lower` turns into two."""
    return text.replace("İ", "I").lower()


def kind_of_value(value: str) -> VolatileKind | None:
    """Tells the kind from the shape alone, which is enough for a whole value that is already known to change."""
    if len(value) > _LONGEST or not re.search(r"[\d〇]", value):
        return None
    value = lowered(value)
    if re.fullmatch(UUID, value):
        return VolatileKind.UUID
    if compiled(MOMENT).fullmatch(value):
        return kind_of_moment(value)
    if re.fullmatch(r"\d{6,}", value):
        return VolatileKind.NUMBER
    return VolatileKind.HASH if re.fullmatch(r"[0-9a-f]{7,}", value) else None


def kind_of_moment(value: str) -> VolatileKind:
    return VolatileKind.CLOCK if _TIME_OF_DAY.search(value) else VolatileKind.DATE


def date_part(clock: str) -> str | None:
    """Returns the clock without its time of day, if it has a date."""
    found = compiled(rf"{START}(?:{WEEKDAY},? ?)?{DATE}").search(lowered(clock))
    return clock[found.start() : found.end()] if found else None


@lru_cache(maxsize=4096)
def next_value(value: str, kind: VolatileKind) -> str:
    """Returns another value in the same spelling. One number in it moves by one, so a date stays a date."""
    numbers = list(re.finditer(r"\d{1,2}(?!\d)", value))
    if not numbers:
        return _without_digits(value)
    number = numbers[-1]
    if kind is VolatileKind.DATE:
        # The largest short number is most likely the day, whatever the order of day and month.
        short = [each for each in numbers if not value[each.start() - 1 : each.start()].isdigit()]
        number = max(short or numbers, key=lambda each: int(each[0]))
    elif kind is VolatileKind.CLOCK and (time := re.search(r"\d[:：]\d\d(?:[:：]\d\d)?", value)):
        number = next(each for each in numbers if each.end() >= time.end())
    elif kind is not VolatileKind.CLOCK:
        number = numbers[0]
    moved = int(number[0]) - 1 if int(number[0]) > 1 else int(number[0]) + 1
    return f"{value[: number.start()]}{moved:0{len(number[0])}}{value[number.end() :]}"


def _without_digits(value: str) -> str:
    if value.endswith(("日", "号")):
        return value[: value.index("月") + 1] + ("二日" if value.endswith("月一日") else "一日")
    return ("b" if value.startswith("a") else "a") + value[1:]
