"""Rules, examples and icons that ship with the app."""
