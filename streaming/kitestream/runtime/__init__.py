"""What runs around a script on a worker, whichever engine started it."""
