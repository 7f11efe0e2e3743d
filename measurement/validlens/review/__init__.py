"""Sends forms to reviewers, raters and signers, and imports the files that they return."""
