"""The same layout for another provider, model or dialect."""

from workbench.analysis.convert.conversion import Conversion, change_model, convert
from workbench.analysis.convert.pricing import ModelPrice, price_on

__all__ = ["Conversion", "ModelPrice", "change_model", "convert", "price_on"]
