"""The code that runs inside the sandbox. It imports only the standard library and msgspec."""
