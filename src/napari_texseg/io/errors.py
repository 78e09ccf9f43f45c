"""Errors, as sentences for the docks, the command and the table of a batch."""

import logging

import pydantic


def sentence(error: BaseException) -> str:
    """An error as something that the user can act on."""
    if isinstance(error, pydantic.ValidationError):
        first = error.errors()[0]
        # After a field's name, pydantic may add which type of a union it tried.
        names = [part for part in first["loc"] if str(part).isidentifier()]
        field = str(names[-1]) if names else "settings"
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        return f"Change the {field.replace('_', ' ')}: {problem[0].lower()}{problem[1:]}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other images, or work on a smaller image."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    if isinstance(error, ValueError | TypeError | OSError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return f"This failed unexpectedly ({error!r}). Please report it, with the traceback in the log."
