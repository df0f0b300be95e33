"""The same layout for another provider, model or dialect."""

from workbench.analysis.convert.conversion import CLOUD_VERSIONS, Conversion, change_model, convert
from workbench.analysis.convert.pricing import Quote, price_on

__all__ = ["CLOUD_VERSIONS", "Conversion", "Quote", "change_model", "convert", "price_on"]
