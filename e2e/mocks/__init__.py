"""Mock model APIs, one module for each wire protocol."""
