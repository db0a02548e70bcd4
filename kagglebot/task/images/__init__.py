"""Competitions whose rows are images: as pixel columns, or as files."""
