"""What scenarios share: a sandbox, a measured history, timings and result rows."""
