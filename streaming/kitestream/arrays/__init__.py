"""Graphs as arrays: messages, the name table, bulk parsing, sparse rows, exact sums. No PageRank here."""
