"""Makes a better model from an old one, and checks that it is better."""
