"""Peers, and the scripts that time kagglebot beside them. See docs/performance.md."""
