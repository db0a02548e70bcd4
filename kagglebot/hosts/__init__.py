"""Where a competition lives: Kaggle, or a local folder."""
