"""The live side of lift faults: their history, their alerts and the repair queue."""
