"""Regular expressions that are compiled on first use. Compiling is slow, and a command needs few of them."""

import re
from functools import cache
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


@cache
def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile`. Call the result's own methods, because functions such as `re.sub` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
