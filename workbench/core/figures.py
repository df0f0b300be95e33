"""Writes numbers and messages as the window and the terminal both write them."""

UNKNOWN = "unknown"
A_MONTH, PER_THOUSAND = "a month", "per 1,000 calls"


def count(tokens: int | None) -> str:
    return UNKNOWN if tokens is None else f"{tokens:,}"


def estimate(tokens: int | None) -> str:
    return UNKNOWN if tokens is None else f"≈{tokens:,}"


def dollars(amount: float | None) -> str:
    """Writes an amount with enough places that a cheap call does not read as free."""
    if amount is None:
        return UNKNOWN
    size = abs(amount)
    places = 0 if size >= 100 else 2 if size >= 1 or size == 0 else 3 if size >= 0.1 else 4 if size >= 0.001 else 6
    return f"{'-' if amount < 0 else ''}${size:,.{places}f}"


def call_cost(amount: float | None) -> str:
    """Writes what a call or a few cost, in cents if that is under a dollar: `0.047¢`, `2.4¢` or `$1.20`."""
    if not amount or abs(amount) >= 0.995:
        return money(amount, estimated=False)
    cents = 100 * abs(amount)
    places = 0 if cents >= 9.95 else 1 if cents >= 0.995 else 2 if cents >= 0.0995 else 3
    return f"{100 * amount:.{places}f}¢" if cents >= 0.0005 else "under 0.001¢"


def money(amount: float | None, estimated: bool = True) -> str:
    """Writes a sum, such as a month's, in cents at the finest: `≈$1,240`, `≈$0.88` or `under $0.01`."""
    if amount is None:
        return UNKNOWN
    size = abs(amount)
    if size < 0.005:
        return "under $0.01" if size else "$0"
    return f"{'≈' * estimated}{'-' if amount < 0 else ''}${size:,.{0 if size >= 99.995 else 2}f}"


def per_month(amount: float | None) -> str:
    return UNKNOWN if amount is None else f"{money(amount)} {A_MONTH}"


def per_thousand(one_call: float | None) -> str:
    """Takes the dollars of one call, and writes those of 1,000."""
    return UNKNOWN if one_call is None else f"{money(1000 * one_call)} {PER_THOUSAND}"


def percent(share: float | None) -> str:
    """Writes a share as a percentage, and never rounds it to 0% or 100%."""
    if share is None:
        return UNKNOWN
    if 0.995 <= share < 1:
        return "99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    """Capitalises the first word, unless it is a host, a file or a field, which must keep its spelling."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def sentence(message: object) -> str:
    """Gives an error or a phrase the capital and the full stop that it needs to stand on its own."""
    text = capitalised(str(message))
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def shortened(text: str, most: int) -> str:
    """Cuts a text to at most `most` characters, the ellipsis included."""
    return text if len(text) <= most else text[: most - 1] + "…"


def excerpt(text: str, most: int) -> str:
    """Returns the start of a text on one line, in at most this many characters."""
    return shortened(" ".join(text[: 4 * most].split()), most)
