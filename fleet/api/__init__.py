"""The HTTP side: who may ask, the drive archive, and the web map behind the login."""
