"""Argument parsing and printing. Each command is imported only when it is called."""
