"""A dataset and a temporal module for videosegmenter, in a package of their own."""
