"""The jobs beside the reviews: triage, collections and grant links."""
