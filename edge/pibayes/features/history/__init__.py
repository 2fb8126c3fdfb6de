"""Closed alerts, and erasing all that is kept of one wearer."""
