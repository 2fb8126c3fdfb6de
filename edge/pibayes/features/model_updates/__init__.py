"""Installs models over the configured ones, and takes them back."""
