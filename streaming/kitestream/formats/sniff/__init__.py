"""Choosing a graph's layout. It is shipped, since in a pipe typed by hand the first mapper has to choose."""
