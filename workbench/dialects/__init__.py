"""Wire formats: bodies as blocks, edits written back into bodies, and usage."""
