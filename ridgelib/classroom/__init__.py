"""The instructor's command. It imports the rest of ridgelib, which never imports it."""


class Refusal(Exception):
    """Something that the instructor must put right. The message says what, and how."""
