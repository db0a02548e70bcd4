"""Models for tables and text, and the features that they learn from."""
