"""Recordings in and out, generated scenes and hole masks."""
