"""Brings files and feeds in, and accounts for every record on a receipt."""
