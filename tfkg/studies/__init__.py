"""Sweeps, comparisons, reports, and the papers' studies."""
