"""What the scripts of a matrix product share."""
