"""Recommends curated collections, and papers, to readers."""
