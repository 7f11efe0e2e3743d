"""Calculations that the checks of several lenses share."""
