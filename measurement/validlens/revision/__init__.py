"""Compares two versions of a measurement, or several candidate instruments."""
