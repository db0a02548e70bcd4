"""Kaggle notebooks: training on their GPUs, and submitting to competitions that take nothing else."""
