"""The same calls, cached in other ways, side by side."""

from workbench.ui.traffic.whatif.panel import WhatIfPanel

__all__ = ["WhatIfPanel"]
