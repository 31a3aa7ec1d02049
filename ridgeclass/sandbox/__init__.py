"""Runs student code under limits, and knows nothing of marks."""
