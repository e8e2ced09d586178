"""Answers requests with a run's own SQL and model: as a bundle on disk, in Python, and over HTTP."""
