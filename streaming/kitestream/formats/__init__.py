"""Each format's reader and writer."""
