"""What the server keeps: its folder, its database and the drive archive."""
