"""Searches a model's settings on validation cases. The test cases are never loaded."""
