"""Visits to the kiosk: a walk test from its start to the advice, with or without the page."""
