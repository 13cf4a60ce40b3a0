"""List prices and custom rates."""
