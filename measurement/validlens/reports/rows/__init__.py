"""What leads from a figure to its rows: its counts and working, and the table of items."""
