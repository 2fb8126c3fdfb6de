"""The month's record: a journal of what the watcher hears, and what is drawn from it."""
