"""Supervised tasks about a coming cycle: the paper's six, or any that a user defines."""
