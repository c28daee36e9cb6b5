"""The one reader of results: for `diff` and its tracer, `--start`, `draw`, `neo4j.load` and the library."""
