"""Lift fault logs: reading them, learning from them, and ranking what is still open."""
