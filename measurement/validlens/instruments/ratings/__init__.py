"""People's ratings as an instrument, read from a file or from Label Studio."""

from validlens.instruments.ratings.ratings import Ratings

__all__ = ["Ratings"]
