"""File systems, and a run's inputs and outputs on them."""
