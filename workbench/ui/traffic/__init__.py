"""The Traffic view: a log of calls, its misses and their causes."""
