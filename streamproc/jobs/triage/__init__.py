"""Sorts papers into review groups: keep, consider or discard, for each group."""
