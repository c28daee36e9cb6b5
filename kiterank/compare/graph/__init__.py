"""Working out, from the input graph, what a ranking computed. Only `diff --graph` imports this, and NumPy."""
