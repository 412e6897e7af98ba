"""What the scripts that set up a Pi share. Only the standard library, since nothing is installed yet."""
