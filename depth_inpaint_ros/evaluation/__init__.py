"""Accuracy, speed and mapping measurements, beside the peers."""
