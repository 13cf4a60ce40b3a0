"""Declarations, bindings, and the rules that give a call its task and branch."""
