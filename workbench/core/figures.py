"""Numbers and messages as the window and the terminal both write them."""

UNKNOWN = "unknown"


def count(tokens: int | None) -> str:
    return UNKNOWN if tokens is None else f"{tokens:,}"


def estimate(tokens: int | None) -> str:
    return UNKNOWN if tokens is None else f"≈{tokens:,}"


def dollars(amount: float | None) -> str:
    """With enough places that a cheap call does not read as free."""
    if amount is None:
        return UNKNOWN
    size = abs(amount)
    places = 0 if size >= 100 else 2 if size >= 1 or size == 0 else 3 if size >= 0.1 else 4 if size >= 0.001 else 6
    return f"{'-' if amount < 0 else ''}${size:,.{places}f}"


def percent(share: float | None) -> str:
    """Never rounds to all or nothing when it is neither."""
    if share is None:
        return UNKNOWN
    if 0.995 <= share < 1:
        return "99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    """Text that begins with a host, a file or a field keeps its spelling."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def sentence(message: object) -> str:
    """An error or a phrase, to stand on its own."""
    text = capitalised(str(message))
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def shortened(text: str, most: int) -> str:
    """At most this many characters, the ellipsis included."""
    return text if len(text) <= most else text[: most - 1] + "…"
