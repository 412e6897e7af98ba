"""Serving a real fleet: certificates, logins, Mosquitto, the systemd unit, backups."""
