"""What PageRank's scripts share."""
