"""Temporal modules, one to a file. The file name is the name that configs use."""
