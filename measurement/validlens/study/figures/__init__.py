"""Computes a run's measurements, corrected estimates, differences and ranks from its evidence."""
