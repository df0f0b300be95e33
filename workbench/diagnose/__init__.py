"""Why a call read less than it could, and what that cost. Every view gets its answer here.

`compare` judges two requests on a cold cache, and names the cause. `workbench.diagnose.miss.diagnose` adds what time
and a provider's own counts show. Both give a `Diagnosis`, and `workbench.diagnose.loss` prices it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.diagnose.diagnosis import Blame, Diagnosis

if TYPE_CHECKING:
    from workbench.diagnose.comparison import Comparison, Verdict, compare

__all__ = ["Blame", "Comparison", "Diagnosis", "Verdict", "compare"]


def __getattr__(name: str) -> Any:
    """Loads the comparison on first use, so that `volatile` can be imported without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.comparison"), name)
