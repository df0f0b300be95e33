"""The window around the views: its bars, menus, files and session."""
