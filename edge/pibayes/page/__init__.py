"""The optional pages, which run in a process of their own."""
