"""Load, detect and build submissions. Student code runs only in the sandbox."""
