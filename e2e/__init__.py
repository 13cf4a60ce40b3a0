"""gitmeter with the real clients, against mock APIs. Run by scripts/e2e."""
