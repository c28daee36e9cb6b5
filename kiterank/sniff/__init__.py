"""Choosing how a file is read, before any job starts."""
