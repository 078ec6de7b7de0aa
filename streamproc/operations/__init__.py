"""What whoever runs a site does: status, dead letters, backup and restore."""
