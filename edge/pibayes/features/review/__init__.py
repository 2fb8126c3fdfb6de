"""People's corrections: what is kept of an alert, the review queue, and its export."""
