"""Members outside a run: importing, exporting and comparing their predictions."""
