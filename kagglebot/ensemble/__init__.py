"""Votes and blends: arrays in, arrays out. A `stack` is members × rows × outputs."""
