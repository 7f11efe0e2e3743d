"""Labelling in rounds: the record of what was drawn, the figures that follow from it, and the next draw."""
