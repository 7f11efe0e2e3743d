"""Sets a report's blocks as HTML, Markdown or PDF, and its figures as JSON."""
