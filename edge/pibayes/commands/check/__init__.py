"""`pibayes check`: each module tries one part, and says what to fix."""
