"""Engines run steps and know no algorithm."""
