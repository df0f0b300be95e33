"""The dialogs of the Design view."""
