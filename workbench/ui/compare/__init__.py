"""The Compare view: two requests side by side, to the byte."""
