"""The same layout for another provider, model or dialect."""

from workbench.analysis.convert.conversion import Conversion, change_model, convert

__all__ = ["Conversion", "change_model", "convert"]
