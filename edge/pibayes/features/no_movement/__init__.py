"""The alert for a sensor that is not worn, or a wearer who is not moving."""
