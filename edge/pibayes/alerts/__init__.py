"""What becomes an alert, its words, and its life until it is closed."""
