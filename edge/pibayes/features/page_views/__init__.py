"""What the page shows of the service."""
