"""Scores computed from masks."""
