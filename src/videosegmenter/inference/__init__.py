"""The one path from frames to masks, and everything that calls it."""
