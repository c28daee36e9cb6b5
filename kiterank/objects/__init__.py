"""Graphs that are Python objects, as arrays and as lines. They come from a program, or from NetworkX's readers."""
