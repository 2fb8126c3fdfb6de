"""Training for falls: labelled impacts, simulated variants and scores by recording."""
