"""The server that fuses many vehicles into one map."""
