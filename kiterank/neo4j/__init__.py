"""The graph in Neo4j: a local server, loading, and Graph Data Science's PageRank."""
