"""The Design view: a layout as cards, with its cache boundary, cost and findings."""
