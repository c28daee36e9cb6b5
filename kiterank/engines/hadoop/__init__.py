"""The Hadoop engine: one `hadoop jar hadoop-streaming.jar` for each step."""
