"""From a folder of runs to intervals, tables, plots and one page. The notebooks call the same functions."""
