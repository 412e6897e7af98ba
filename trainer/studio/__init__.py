"""Label, train and check in a browser. The work is done by the functions that the commands call."""
