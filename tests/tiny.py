"""A lesson of five questions and ten automatic marks, with one written answer, and ways to answer it."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ridgeclass.authoring.simulate import Student, code_cell

NAME = "07-tiny"
MODEL = "The model sentence that students must not see."


def tagged(cell, name, *, grade=False, solution=False, points=None):
    cell.id = name
    tags = {"grade": grade, "solution": solution, "locked": not solution, "task": False, "schema_version": 3}
    cell.metadata.nbgrader = tags | {"grade_id": name} | ({"points": points} if grade else {})
    return cell


def question(name, stub, solution, ask, key):
    indent = "    " * stub.startswith("def")
    answer = f"{stub}\n{indent}### BEGIN SOLUTION\n{indent}{solution}\n{indent}### END SOLUTION"
    check = (
        f'from ridgelib.answers import Question\ncheck = Question("Question {name}", reread="Section {name}")\n'
        f"{ask}\n### BEGIN HIDDEN TESTS\n{key}\n### END HIDDEN TESTS\ncheck.result()"
    )
    return [
        tagged(
            new_markdown_cell(
                f"## Section {name}\n\nAnswer question {name}, with d = 5.\n\n```\nfive = 5\n```"
            ),
            f"{name}-text",
        ),
        tagged(new_code_cell(answer + "\n    return result" * bool(indent)), name, solution=True),
        tagged(new_code_cell(check), f"{name}-check", grade=True, points=2),
    ]


def cells(first_key="5/6"):
    return [
        tagged(new_markdown_cell("# A tiny lesson"), "title"),
        tagged(new_code_cell("import numpy as np\n\ngiven = np.array([3.0, 4.0])"), "setup"),
        new_code_cell("figure_value = 7\nprint('illustrated')", id="figure", metadata={"tags": ["illustration"]}),
        *question(
            "a", "share = ...", "share = 25 / 30", 'check.number("share", points=2)',
            f'check.key("share", "{first_key}", "Secret working.")\n'
            'check.mistake("share", "1/6", "Reversed", "Not the removed part.")',
        ),
        *question(
            "b", "length = ...", "length = abs(np.linalg.norm(given))", 'check.number("length", points=2)',
            'check.key("length", 5)',
        ),
        *question(
            "c", "def double(x):\n    result = ...", "result = np.asarray(x) * len('ab')",
            'check.function("double", example=([1, 2],), shape=(2,), points=2)',
            'def _key(x):\n    return [2 * v for v in x]\n'
            'check.key("double", _key, cases={"short": ([1, 2],), "long": ([3, 4, 5],)})',
        ),
        tagged(new_markdown_cell("Explain it."), "w-text"),
        tagged(new_markdown_cell(MODEL), "w", grade=True, solution=True, points=3),
        *question("d", "pick = ...", 'pick = "b"', 'check.choice("pick", "abc", points=2)', 'check.key("pick", "b")'),
        *question(
            "e", "student_id = ...\nown = ...",
            'student_id = "x"\nfrom ridgelib.answers import own_numbers\n'
            "own = 1000 * own_numbers(student_id, k=[3, 7, 11]).k + 137",
            'check.own_numbers(k=[3, 7, 11])\ncheck.number("own", points=2)',
            'check.key("own", lambda k: 1000 * k + 137, "1000 × {k} + 137.")',
        ),
    ]  # fmt: skip


def write_lesson(source, content=None, name=NAME):
    (source / name).mkdir(parents=True, exist_ok=True)
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=content or cells(), metadata=kernel), source / name / f"{name}.ipynb")
    return source / name


def worked(lesson, edit=list, written=None, typed="id1", **answers):
    """A perfect submission, but for `answers`. By default its written answer is blank, so that it is final."""
    return Student(typed, {k: f"{k} = {v}" for k, v in answers.items()}, written).notebook(lesson, edit)


def at(cells, name):
    return next(i for i, cell in enumerate(cells) if cell.get("id") == name)


def insert(before, source):
    """An edit that adds a code cell before the named cell, or at the end."""
    return lambda cells: cells.insert(at(cells, before) if before else len(cells), code_cell(source))


def retype(name, source):
    return lambda cells: cells[at(cells, name)].update(source=source)


def both(*edits):
    return lambda cells: [edit(cells) for edit in edits]


def strip_labels(cells):
    for cell in cells:
        cell["metadata"] = {}
        cell.pop("id", None)
