"""`improve`: choosing a better instrument on development labels, and confirming it on sealed ones."""
