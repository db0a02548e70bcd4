"""Things that fit and predict. They know nothing of Kaggle, files or the terminal."""
