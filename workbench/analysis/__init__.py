"""Pure functions from requests and layouts to report values."""
