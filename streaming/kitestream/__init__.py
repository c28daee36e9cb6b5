"""What the scripts share. Only `arrays/`, and the modules that use it, need more than the standard library."""
