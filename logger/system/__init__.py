"""What needs root: the units under systemd/ run these as `python -m logger.system JOB`."""
