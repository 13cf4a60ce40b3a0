"""What each task and ticket cost in AI tokens and money."""

__version__ = "0.3.0"
