c = get_config()  # noqa: F821 - nbgrader supplies it

# Answer cells carry their own `...`, and a student copy must run without raising.
c.ClearSolutions.code_stub = {"python": ""}

# Autograded notebooks show markers the rubric. Keep it out of nbgrader's own feedback.
c.ClearMarkScheme.enforce_metadata = False
c.GenerateFeedback.preprocessors = [
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.GetGrades",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
