"""Watches each model's inputs for slow drift."""
