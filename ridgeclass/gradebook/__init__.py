"""nbgrader's database, and what Formgrader shows."""
