"""A run on disk: its folder, the reviews kept beside it, and verifying both."""
