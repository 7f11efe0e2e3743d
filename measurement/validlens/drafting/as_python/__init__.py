"""Writes a drafted study out as Python, in the four stage folders."""
