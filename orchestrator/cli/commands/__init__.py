"""One module per command: call a service, and print its result."""
