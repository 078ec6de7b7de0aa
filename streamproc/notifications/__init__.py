"""Tells people what waits for them, by mail or chat: a weekly digest, and at once what cannot wait."""
