"""A job takes settings, runs a pipeline of steps, and returns a summary."""
