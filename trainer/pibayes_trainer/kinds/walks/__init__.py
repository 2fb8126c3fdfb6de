"""Reads visits, studies and recorded walks for models of the `walks` kind."""
