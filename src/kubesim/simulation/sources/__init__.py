"""Where objects come from: files, folders, standard input and live clusters."""
