"""What the block scripts share: records of packed arrays, and the work on them. Needs NumPy."""
