"""A motion signal that comes in batches, which may be late, repeated or out of order."""
