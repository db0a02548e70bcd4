"""Models that start from published weights. They need the `pretrained` extra, and load it only to train."""
