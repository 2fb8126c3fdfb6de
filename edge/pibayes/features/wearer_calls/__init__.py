"""What a wearer says with a button: `help` and `cancel`."""
