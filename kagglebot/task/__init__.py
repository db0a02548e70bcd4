"""From the files of a competition to a Task, and from predictions back to a checked file."""
