"""The real clients, one module each, configured to connect only to a mock API."""
