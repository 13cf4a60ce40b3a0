"""Invoices: which calls are still to be billed, their amounts, and the signed document."""
