"""Small utilities that depend on no other gitmeter package."""
