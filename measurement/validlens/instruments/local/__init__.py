"""Instruments that run a Hugging Face model on this machine."""
