"""What all sides share: files, findings, MQTT and errors."""
