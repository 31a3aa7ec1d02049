"""Checks a lesson, makes what students are given, and simulates students."""
