"""A file for each command, named after it. Each defines `command`, and imports what is slow only when it runs."""
