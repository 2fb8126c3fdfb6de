"""Where a sensor's bytes come from."""
