"""Counts and statistics that show slow change in a model's inputs."""
