"""`vseg benchmark`: the same work done by this package and by an alternative, side by side."""
