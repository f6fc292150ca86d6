"""Offline training of the weights."""
