"""The one model of a review: its state, what each event does to it, and what follows. It does no I/O."""
