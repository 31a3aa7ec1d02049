"""Feedback pages, the class report and the tables, all written from stored results."""
