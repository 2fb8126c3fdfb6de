"""`pibayes scan`: find sensors, listen to each, and work out its settings."""
