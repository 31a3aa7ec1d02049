"""Rebuilds a submission, runs it, marks it, and decides whether to hold it."""
