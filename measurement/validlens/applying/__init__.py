"""Runs a validated instrument on new items, for `validlens apply`."""
