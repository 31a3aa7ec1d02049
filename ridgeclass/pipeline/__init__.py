"""Joins the stages: one file for each thing that the instructor does."""
