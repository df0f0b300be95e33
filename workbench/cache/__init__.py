"""A provider's rules, token counts, prices and the one simulator."""
