"""Entry points that clients run."""
