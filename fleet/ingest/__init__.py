"""Taking findings and status messages in, from the broker and from files. It only stores."""
