"""Folds, the time budget, the member store, and where jobs run."""
