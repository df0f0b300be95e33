"""Admits a request that came from outside: within the limits, and with a URL that holds no secret."""

from urllib.parse import urlsplit

from workbench.core.block import Outline
from workbench.core.errors import WorkbenchError
from workbench.core.request import Request
from workbench.core.tree import Json, get
from workbench.dialects.split import FORMATS, split
from workbench.files.json_text import check_depth

MAX_BLOCKS = 100_000
_TOO_MANY = f"this has more than {MAX_BLOCKS:,} blocks, which is the limit"


def admit(request: Request) -> Outline:
    # Bedrock's cache points stand among the blocks without being any, hence the margin.
    if _elements(request) > 2 * MAX_BLOCKS:
        raise WorkbenchError(_TOO_MANY)
    check_depth(request.body)
    outline = split(request)
    if outline.group_starts[-1] > MAX_BLOCKS:
        raise WorkbenchError(_TOO_MANY)
    return outline


def public_url(url: str) -> str | None:
    """Without user, password, query and fragment, where keys travel. None for what is no URL."""
    try:
        parts = urlsplit(url.strip() if "://" in url or url.startswith("/") else f"https://{url.strip()}")
        host = urlsplit("//" + parts.netloc.rpartition("@")[2]).netloc
    except ValueError:
        return None
    return (f"{parts.scheme}://{host}{parts.path}" if host else parts.path) or None


def _elements(request: Request) -> int:
    """Roughly the number of blocks, without the cost of reading them."""
    wire, body = FORMATS[request.dialect], request.body
    paths = (wire.tools_path(body), wire.system_path(body) or (), wire.messages_path(body))
    lists = [value for path in paths if isinstance(value := get(body, path), list)]
    if (count := sum(map(len, lists))) > 2 * MAX_BLOCKS:
        return count
    return sum(_parts(element, wire.parts_key) for elements in lists for element in elements)


def _parts(element: Json, parts_key: str) -> int:
    if type(element) is not dict:
        return 1
    lists = (element.get(parts_key), element.get("tool_calls"), element.get("functionDeclarations"))
    return sum(len(parts) for parts in lists if type(parts) is list) or 1
