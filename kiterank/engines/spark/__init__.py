"""The Spark engine: one application for a run."""
