class SessrecError(Exception):
    """A fault that the user can mend. The message says what happened, where, and what to do."""
