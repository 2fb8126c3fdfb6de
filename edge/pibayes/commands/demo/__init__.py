"""The whole path with no hardware: a simulated sensor and an embedded broker."""
