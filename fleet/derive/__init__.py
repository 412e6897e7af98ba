"""All that follows from the stored findings, as tasks that any number of workers share."""
