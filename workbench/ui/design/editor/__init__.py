"""The text editor, which changes only the bytes that the user changes."""
