"""Bluetooth LE wearables, through bleak and BlueZ. Only `source` imports without the extra."""
