"""Setting a repository up for scheduled runs on GitHub Actions."""
