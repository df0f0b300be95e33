"""A real package, because fast-diff-match-patch installs one of the same name."""
