"""Can B read what A cached, and if not, which byte is to blame?"""

from workbench.analysis.compare.comparison import Comparison, compare, first_break
from workbench.analysis.compare.report import Break, Harmless, Verdict

__all__ = ["Break", "Comparison", "Harmless", "Verdict", "compare", "first_break"]
