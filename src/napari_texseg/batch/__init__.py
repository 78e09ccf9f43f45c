"""A model run over many files, for the command and the dock alike."""
