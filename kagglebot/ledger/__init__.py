"""The record of every run and submission, in SQLite."""
