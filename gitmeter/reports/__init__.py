"""The read path, from the ledger to usage records and their groupings."""
