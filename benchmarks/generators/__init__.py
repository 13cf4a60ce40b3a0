"""Seeded inputs with the line shapes and sizes of real ones.

A seed determines every byte. To keep results comparable between versions, do not change the order
in which a generator draws random values.
"""
