"""Turns a table that has been read into typed columns, to train on or to score."""
