"""The parts of a report, as plain blocks. `outline` puts them in order."""
