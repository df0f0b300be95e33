"""Failures that people are told about in words, never with a traceback."""


class WorkbenchError(Exception):
    """The job cannot be done. The message names the place and the cause."""


class Refused(WorkbenchError):
    """An edit that the dialect cannot express. The message gives the reason."""
