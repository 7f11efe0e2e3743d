"""The Python twins of the commands that join several layers. `cli` adds only flags and printing to them."""
