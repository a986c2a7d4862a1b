"""Measurements of speed, memory and accuracy. Run them on a quiet machine."""
