"""What the service does beside raising alerts. No feature imports another."""
