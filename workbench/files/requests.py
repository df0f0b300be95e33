"""Keeps a request from outside within the limits, and keeps its secrets out of URLs and other people's reach."""

from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from workbench.core.block import Outline
from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.request import Request
from workbench.core.tree import get
from workbench.dialects.registry import FORMATS
from workbench.dialects.secrets import without_keys_in_path
from workbench.dialects.split import split
from workbench.files.json_text import check_depth

MAX_BLOCKS = 100_000
_OWNER_ONLY, _ANYONE = 0o600, 0o666
_TOO_MANY = f"this has more than {MAX_BLOCKS:,} blocks, which is the limit"
# From here on a path is the provider's own, and names a model or a cache. A gateway's key can only come before it.
_ROUTE = compiled(r"(/(?:models?|deployments|projects|cachedContents|tunedModels)(?:/|$))")


def split_within_limits(request: Request) -> Outline:
    # The rough count gets a margin, because it includes Bedrock's cache points, which are not blocks.
    if _elements(request) > 2 * MAX_BLOCKS:
        raise WorkbenchError(_TOO_MANY)
    check_depth(request.body)
    outline = split(request)
    if outline.group_starts[-1] > MAX_BLOCKS:
        raise WorkbenchError(_TOO_MANY)
    return outline


@lru_cache(maxsize=256)
def public_url(url: str) -> str | None:
    """Returns the URL without user, password, query, fragment or a key in its path, or None if it is no URL."""
    try:
        parts = urlsplit(url.strip() if "://" in url or url.startswith("/") else f"https://{url.strip()}")
        host = urlsplit("//" + parts.netloc.rpartition("@")[2]).netloc
    except ValueError:
        return None
    base, *route = _ROUTE.split(parts.path, maxsplit=1)
    path = "".join([without_keys_in_path(base), *route])
    return (f"{parts.scheme}://{host}{path}" if host else path) or None


def output_mode(source: Path | None, has_secret: bool) -> int:
    """Returns the permissions for a file made from `source`, which let nobody read it who cannot read that."""
    if has_secret:
        return _OWNER_ONLY
    try:
        return (source.stat().st_mode | _OWNER_ONLY) & _ANYONE if source else _ANYONE
    except OSError:
        # Standard input has no permissions to go by, and neither has a git revision or a file that is gone.
        return _OWNER_ONLY


def _elements(request: Request) -> int:
    """Counts the blocks roughly, without the cost of reading them."""
    wire, body = FORMATS[request.dialect], request.body
    lists = [value for path in wire.prompt_paths(body) if isinstance(value := get(body, path), list)]
    if (count := sum(map(len, lists))) > 2 * MAX_BLOCKS:
        return count
    objects = [element for elements in lists for element in elements if type(element) is dict]
    keys = (wire.parts_key, *wire.other_block_lists)
    # An element with a list of parts has been counted once already.
    held = [each.get(key) for key in keys for each in objects]
    return count + sum([len(parts) - 1 for parts in held if type(parts) is list and parts])
