"""What every network shares: one training loop, its optimisers, and augmentation."""
