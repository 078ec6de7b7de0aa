"""Find the grant behind a paper that names none."""
