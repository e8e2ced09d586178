"""From a user's files to the mapping that staging reads."""
