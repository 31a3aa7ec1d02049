"""Make a class folder, student copies of lessons, and the zip that students are given."""

import importlib.metadata
import io
import shutil
import zipfile
from pathlib import Path

from . import Refusal
from .folder import PACKAGE, TEMPLATES, ClassFolder, library_files, write
from .gradebook import open_gradebook
from .launcher import Launcher
from .lesson import Lesson, full_name, load_lessons, shipped_solutions
from .proof import faults

TOP = "ridge-course"
STUDENT_PACKAGES = (
    "numpy",
    "scipy",
    "sympy",
    "matplotlib",
    "ipywidgets",
    "scikit-learn",
    "pandas",
    "jupyterlab",
)


def new_class(root: Path) -> ClassFolder:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise Refusal(f"{root} already exists and is not empty. Choose another name.")
    lessons = load_lessons(shipped_solutions())
    shutil.copytree(
        shipped_solutions(),
        root / "source",
        ignore=shutil.ignore_patterns(".*"),
        copy_function=shutil.copyfile,
    )
    (root / "submitted").mkdir()
    write(root / ".gitignore", "# Keys and students' work stay out of version control.\n*\n")
    for name in ("nbgrader_config.py", "ridgelib.toml"):
        write(root / name, (TEMPLATES / name).read_bytes())
    folder = ClassFolder(root)
    with open_gradebook(folder) as book:
        for lesson in lessons.values():
            book.sync(lesson)
    return folder


def release(lessons: list[Lesson], target: Path) -> None:
    for lesson in lessons:
        for name, data in _student_files(lesson).items():
            write(target / lesson.name / name, data)


def handout(folder: ClassFolder, names: list[str]) -> tuple[Path, list[str]]:
    available = load_lessons(folder.source)
    chosen = {name: lesson for name, lesson in available.items() if not names or name.startswith("00")}
    chosen |= {full: available[full] for full in (full_name(name, available) for name in names)}
    lessons = [chosen[name] for name in sorted(chosen)]
    with Launcher(folder.limits, confined=False) as launcher:  # only the instructor's own code runs
        if found := [fault for lesson in lessons for fault in faults(lesson, launcher)]:
            raise Refusal("\n".join(found))
    files = _environment_files()
    for path in library_files():
        if "classroom" not in path.relative_to(PACKAGE).parts:
            files[path.relative_to(PACKAGE.parent).as_posix()] = path.read_bytes()
    # Notebooks sit beside the library, so that `import ridgelib` needs no installing.
    for lesson in lessons:
        for name, data in _student_files(lesson).items():
            if files.setdefault(name, data) != data:
                raise Refusal(f"Two lessons have different files called {name}. Rename one.")
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in sorted(files.items()):
            archive.writestr(f"{TOP}/{name}", data)
    release(lessons, folder.root / "release")
    write(folder.root / "handout.zip", zipped.getvalue())
    return folder.root / "handout.zip", sorted(chosen)


def _student_files(lesson: Lesson) -> dict[str, bytes]:
    lesson.questions  # noqa: B018 - refuses a key that would be left in view
    return {f"{lesson.name}.ipynb": lesson.release().encode(), **lesson.data_files}


def _environment_files() -> dict[str, bytes]:
    needed = [
        line for line in importlib.metadata.requires("ridgelib") or [] if line.startswith(STUDENT_PACKAGES)
    ]
    version = importlib.metadata.version("ridgelib")
    conda = "".join(f"  - {line}\n" for line in ["python>=3.11", *needed])
    texts = {
        "README.txt": (TEMPLATES / "README.txt").read_text(encoding="utf-8"),
        "requirements.txt": "\n".join(needed) + "\n",
        "environment.yml": f"name: {TOP}\nchannels:\n  - conda-forge\n  - nodefaults\ndependencies:\n{conda}",
        # Lets a JupyterHub install the library for students, without the lessons or the grader.
        "pyproject.toml": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n\n'
        f'[project]\nname = "ridgelib"\nversion = "{version}"\ndependencies = {needed}\n',
    }
    return {name: text.encode() for name, text in texts.items()}
