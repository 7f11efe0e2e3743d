"""Reads CSV, Excel, JSON and Parquet files into a table of text. Start at `table_file`."""
