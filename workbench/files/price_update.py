"""Fetches the current price list of genai-prices. It runs only when the user asks."""

from workbench.cache import price_data, quick_prices
from workbench.core.errors import WorkbenchError, errors_in
from workbench.files.atomic import write_atomically

_TIMEOUT_SECONDS = 30


def update_prices() -> None:
    """The list in use stays as it is unless the new one arrives whole and can be read."""
    quick_prices.undo()
    import httpx2
    from genai_prices.update_prices import DEFAULT_UPDATE_URL

    try:
        data = httpx2.get(DEFAULT_UPDATE_URL, timeout=_TIMEOUT_SECONDS).raise_for_status().content
    except httpx2.HTTPError as error:
        reason = str(error).partition("\n")[0] or "no answer"
        raise WorkbenchError(f"the prices could not be fetched from {DEFAULT_UPDATE_URL}: {reason}") from None
    with errors_in(DEFAULT_UPDATE_URL):
        price_data.parse(data)
    with errors_in(path := price_data.saved_path()):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
