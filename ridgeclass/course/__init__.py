"""The vocabulary that every stage shares: class folder, lesson, attempt, decision, result and grade."""


class Refusal(Exception):
    """Something that the instructor must put right. The message says what, and how."""
