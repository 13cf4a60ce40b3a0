"""Every module in this package exports `SCENARIOS`, a list of `Scenario`."""
