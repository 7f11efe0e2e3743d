"""Drafts an ordinary study from what a user already has: a table or another tool's log."""
