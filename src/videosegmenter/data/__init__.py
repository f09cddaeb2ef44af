"""Datasets as indexes, and the sampling and augmentation that are written once on top of them."""
