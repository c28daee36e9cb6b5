"""The `hdfs dfs` wrappers, and the one-machine cluster."""
