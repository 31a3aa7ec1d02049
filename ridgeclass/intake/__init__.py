"""Downloads in, attempts out."""
