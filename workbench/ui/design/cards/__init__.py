"""The list of blocks, breakpoints and boundaries."""
