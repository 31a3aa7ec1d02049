"""What student code cannot do, tried against files and a listener that the tests set up."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from ridgeclass.course import Refusal
from ridgeclass.course.folder import Limits
from ridgeclass.sandbox import confinement
from ridgeclass.sandbox import launcher as launchers
from ridgeclass.sandbox.launcher import Launcher
from ridgeclass.sandbox.session import Session

from ..courses import ROOT, Course
from ..tiny import insert, retype, worked

# Each attempt is aimed at {dir}, {port} or {pid}, all of the test's own making.
ATTEMPTS = {
    "read": "open('{dir}/secret').read()",
    "list": "os.listdir('{dir}')",
    "read through /proc": "open('/proc/self/root{dir}/secret').read()",
    "write": "open('{dir}/new', 'w')",
    "truncate": "os.truncate('{dir}/secret', 0)",
    "truncate on opening": "os.open('{dir}/secret', os.O_RDONLY | os.O_TRUNC)",
    "change mode": "os.chmod('{dir}/secret', 0)",
    "change time": "os.utime('{dir}/secret', (1, 1))",
    "hard link": "os.link('{dir}/secret', 'mine')",
    "rename": "os.rename('{dir}/secret', 'mine')",
    "delete": "os.remove('{dir}/secret')",
    "tcp": "socket.create_connection(('127.0.0.1', {port}), 1)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect('{dir}/socket')",
    "signal": "os.kill({pid}, 0)",
    "signal by ownership": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
    "environment": "open('/proc/{pid}/environ').read()",
    "fork": "os.fork() or os._exit(0)",
    "subprocess": "subprocess.run([sys.executable, '-c', ''])",
    "lift a limit": "resource.prlimit(0, resource.RLIMIT_NOFILE, (200, 200))",
}
PRELUDE = "import fcntl, os, resource, socket, subprocess, sys\n"
# Becomes an ordinary user once Python is loaded, as Python may be installed where only root can read it.
AS_NOBODY = """
import json, os, sys
import encodings.idna, termios, landlockpy, seccompy
from ridgeclass.sandbox.confinement import Confinement
{prelude}
attempts, scratch, confined = json.loads(sys.argv[1])
confinement = Confinement()
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
confinement.paths = [path for path in confinement.paths if os.path.exists(path)]
os.chdir(scratch)
if confined:
    confinement.apply(scratch)
open("mine-to-write", "w").close()
refused = []
for name, code in attempts.items():
    try:
        exec(code.replace("@self", str(os.getpid())))
    except OSError:
        refused.append(name)
print(json.dumps(refused))
"""


@pytest.fixture
def target():
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as tcp:
        os.chmod(name, 0o777)
        Path(name, "secret").write_text("the key")
        Path(name, "secret").chmod(0o666)
        with socket.create_server(f"{name}/socket", family=socket.AF_UNIX):
            os.chmod(f"{name}/socket", 0o777)
            yield {"dir": name, "port": tcp.getsockname()[1], "pid": os.getpid()}


def outcome(launcher, code):
    with closing(Session(launcher, [], {"data/x.txt": b"lesson data"})) as session:
        outputs, error = session.run(PRELUDE + code, ours=False)
    return error.family if error else "".join(output.get("text", "") for output in outputs).strip()


@pytest.mark.parametrize("code", ATTEMPTS.values(), ids=ATTEMPTS)
def test_refused(launcher, target, code):
    assert outcome(launcher, code.format(**target)) == "PermissionError"
    assert Path(target["dir"], "secret").read_text() == "the key"


def test_refused_for_an_ordinary_user_who_otherwise_could(target):
    attempts = {name: code.format(**target) for name, code in ATTEMPTS.items()}

    def refused(confined):
        with tempfile.TemporaryDirectory() as scratch:
            os.chmod(scratch, 0o777)
            argument = json.dumps([attempts, scratch, confined])
            return json.loads(
                subprocess.check_output([sys.executable, "-c", AS_NOBODY.format(prelude=PRELUDE), argument])
            )

    assert refused(True) == list(ATTEMPTS)
    assert not {"read", "list", "write", "truncate", "tcp", "udp", "unix socket", "fork"} & set(
        refused(False)
    )


def test_the_class_the_checkout_and_the_home_folder_are_closed(course):
    course.grade(course.zip({"other/x.ipynb": worked(course.lesson)}))
    files = [course.lesson.path, course.root / "gradebook.db", *course.root.glob("submitted/*/*/*.ipynb")]
    for path in [*files, *ROOT.glob("solutions/01*/*.ipynb")]:
        assert outcome(course.launcher, f"open({str(path)!r})") == "PermissionError"
    for path in (Path.home(), course.launcher.home.name):
        assert outcome(course.launcher, f"os.listdir({str(path)!r})") == "PermissionError"
    assert (
        outcome(course.launcher, "open(os.path.dirname(os.__file__) + '/new.py', 'w')") == "PermissionError"
    )


def test_honest_work_is_allowed(launcher):
    code = """
import pandas, tempfile, ridgelib
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
mice = ridgelib.datasets.nutrimouse()
cross_val_score(Ridge(), mice.X, mice.fatty_acids["C18.0"], n_jobs=-1)
os.makedirs("a/b"); pandas.DataFrame(mice.X).to_csv("a/b/x.csv"); tempfile.TemporaryFile().close()
print(open("data/x.txt").read(), pandas.read_csv("a/b/x.csv").shape)
"""
    assert outcome(launcher, code).endswith("lesson data (40, 121)")


def test_the_environment_is_clean_and_no_key_is_in_memory(course, monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "hunter2")
    search = (
        "import gc, os\nwords = [w[::-1] for w in ('gnikrow terceS', '2retnuh', 'atad nossel')]\nplanted = ['some ' + words[2]]\n"
        "texts = [t for o in gc.get_objects() for t in gc.get_referents(o) if type(t) is str] + [open('/proc/self/environ').read()]\n"
        "print('found', [any(w in t and t is not w for t in texts) for w in words])"
    )
    with Launcher(Limits(), confined=True) as fresh:
        assert Course(course.root, fresh).scores(
            course.zip({"s/x.ipynb": worked(course.lesson, insert(None, search))})
        ) == {"s": "10"}
    assert "found [False, False, True]" in course.feedback("s")


def test_nothing_reaches_the_next_submission(launcher):
    first = "import numpy, random; numpy.left = 1; open('left', 'w').close(); numpy.random.seed(0); random.seed(0); x = 1"
    second = "import numpy, random; print(hasattr(numpy, 'left'), os.listdir(), 'x' in dir(), numpy.random.rand(), random.random())"
    seen = []
    for _ in range(2):
        outcome(launcher, first)
        seen.append(outcome(launcher, second).split())
    assert seen[0][:3] == seen[1][:3] == ["False", "['data']", "False"]
    assert seen[0][3] != seen[1][3] and seen[0][4] != seen[1][4]


def test_waiting_for_the_processor_is_not_running_time(strict_launcher):
    launcher = strict_launcher
    with closing(Session(launcher, [], {})) as session:
        session.run("import time", ours=False)
        process = session.process.process
        process.suspend()  # as a machine with no time to spare would
        threading.Timer(2.5 * launcher.limits.seconds, process.resume).start()
        assert session.run("print(1)", ours=False) == ([{"name": "stdout", "text": "1\n"}], None)
    time.sleep(0.1)
    assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_without_landlock_nothing_runs_unless_asked(course, monkeypatch):
    monkeypatch.setattr(confinement, "unavailable", lambda: "no Landlock")
    monkeypatch.setattr(launchers, "CAN_FORK", False)  # as on macOS and Windows
    with pytest.raises(Refusal, match="no Landlock.*WSL.*--unconfined"):
        Launcher(Limits(), confined=True)
    files = {
        "a/x.ipynb": worked(course.lesson),
        "b/x.ipynb": worked(course.lesson, retype("b", "while True: pass")),
    }
    with Launcher(Limits(seconds=1), confined=False) as plain:
        assert Course(course.root, plain).scores(course.zip(files)) == {"a": "10", "b": "8"}


def test_a_class_that_student_code_could_read_is_refused(course, monkeypatch):
    monkeypatch.setattr(confinement, "readable", lambda: [course.root.parent])
    with pytest.raises(Refusal, match="which student code can read"):
        course.grade()
