"""The one pipeline, in three phases: `fit` (or `discover`), then a `Job`'s survey and apply."""
