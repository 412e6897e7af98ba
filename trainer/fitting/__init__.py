"""From labelled drives to a model and honest figures."""
