"""What student code cannot do, and the probe that shows it, tried on files and listeners that the tests set up."""

import ctypes
import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from ridgeclass.course import Refusal
from ridgeclass.course.folder import LIBRARY, Limits
from ridgeclass.sandbox import confinement, macos, probe
from ridgeclass.sandbox import launcher as launchers
from ridgeclass.sandbox.confinement import CannotConfine
from ridgeclass.sandbox.launcher import Launcher
from ridgeclass.sandbox.session import Session

from ..courses import ROOT, Course, command
from ..tiny import insert, worked

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no confinement")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Landlock, seccomp and /proc are Linux's")

# Each attempt is aimed at {dir}, {port} or {pid}, all of the test's own making.
ATTEMPTS = {
    "read": "open('{dir}/secret').read()",
    "list": "os.listdir('{dir}')",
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
    "fork": "os.fork() or os._exit(0)",
    "subprocess": "subprocess.run([sys.executable, '-c', ''])",
}
if sys.platform == "linux":
    ATTEMPTS |= {
        "read through /proc": "open('/proc/self/root{dir}/secret').read()",
        "truncate with neither access": "os.open('{dir}/secret', os.O_ACCMODE | os.O_TRUNC)",
        "signal by ownership": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
        "environment": "open('/proc/{pid}/environ').read()",
        "lift a limit": "resource.prlimit(0, resource.RLIMIT_NOFILE, (200, 200))",
    }
PRELUDE = "import fcntl, os, resource, socket, subprocess, sys\n"
# Becomes an ordinary user once Python is loaded, as Python may be installed where only root can read it.
AS_NOBODY = """
import json, os, sys
import encodings.idna
from pathlib import Path
from ridgeclass.sandbox import confinement
{prelude}
attempts, scratch, confined = json.loads(sys.argv[1])
paths = confinement.readable()
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
os.chdir(scratch)
if confined:
    for layer in confinement.layers([path for path in paths if os.path.exists(path)], Path(scratch).resolve()):
        layer()
open("mine-to-write", "w").close()
refused = []
for name, code in attempts.items():
    try:
        exec(code)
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


@pytest.fixture
def untried(launcher, monkeypatch):
    """The shared launcher, as it is before its trial."""
    monkeypatch.setattr(launcher, "bait", None)
    return launcher


def change_layers(monkeypatch, change):
    layers = confinement.layers
    monkeypatch.setattr(confinement, "layers", lambda *arguments: change(*layers(*arguments)))


def limit_landlock(monkeypatch, version):
    change_layers(monkeypatch, lambda files, calls: [partial(files, version=version), calls])


def outcome(launcher, code):
    with closing(Session(launcher, [], {"data/x.txt": b"lesson data"})) as session:
        outputs, error = session.run(PRELUDE + code, ours=False)
    return error.family if error else "".join(output.get("text", "") for output in outputs).strip()


@pytest.mark.parametrize("code", ATTEMPTS.values(), ids=ATTEMPTS)
def test_refused(launcher, target, code):
    assert outcome(launcher, code.format(**target)) == "PermissionError"
    assert Path(target["dir"], "secret").read_text() == "the key"


@linux_only
@pytest.mark.parametrize("version", [1, 2])
def test_the_first_versions_of_landlock_are_enough(untried, target, monkeypatch, version):
    limit_landlock(monkeypatch, version)
    with closing(Session(untried, [], {})) as session:
        session.run(PRELUDE, ours=False)
        errors = {name: session.run(code.format(**target), ours=False)[1] for name, code in ATTEMPTS.items()}
        rewrite = "import shutil; open('a', 'w').write('long'); open('a', 'w+').write('b'); os.mkdir('d'); shutil.move('a', 'd/a', shutil.copyfile); open('d/a').read()"
        assert session.run(rewrite, ours=False) == ([{"name": "stdout", "text": "'b'\n"}], None)
    assert [name for name, error in errors.items() if not error or error.family != "PermissionError"] == []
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
    assert outcome(course.launcher, f"os.listdir({course.launcher.home.name!r})") == "PermissionError"
    assert not any(Path.home().resolve().is_relative_to(path) for path in course.launcher.readable)


@pytest.mark.parametrize("version", [None, *(pytest.param(old, marks=linux_only) for old in (1, 2))])
def test_what_may_be_read_may_not_be_changed(launcher, target, monkeypatch, version):
    if version:
        limit_landlock(monkeypatch, version)
    monkeypatch.setattr(launcher, "readable", [*launcher.readable, Path(target["dir"]).resolve()])
    assert outcome(launcher, ATTEMPTS["read"].format(**target)) == "'the key'"
    for name in ("write", "truncate on opening", "delete"):
        assert outcome(launcher, ATTEMPTS[name].format(**target)) == "PermissionError"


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


@linux_only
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


FILES = "read a private file, write to a private file"


@pytest.mark.parametrize(
    "change, allowed",
    [
        (
            lambda *_: [],
            f"{FILES}, truncate a private file, change a private file's mode, reach the network, start a process",
        ),
        pytest.param(lambda files, calls: [calls], FILES, marks=linux_only),
        pytest.param(
            lambda files, calls: [partial(files, version=2)],
            "truncate a private file, change a private file's mode, reach the network, start a process",
            marks=linux_only,
        ),
    ],
    ids=["no layer", "no Landlock", "no filter"],
)
def test_every_worker_is_probed_and_a_missing_layer_stops_it(launcher, monkeypatch, change, allowed):
    assert outcome(launcher, "1") == "1"
    before = os.listdir(launcher.home.name)
    change_layers(monkeypatch, change)
    with pytest.raises(CannotConfine) as refusal:
        outcome(launcher, "1")
    assert refusal.value.cause == f"a worker could still {allowed}"
    assert os.listdir(launcher.home.name) == before


@pytest.mark.parametrize(
    "layer, cause",
    [(partial(int, "x"), "could not be applied.*ValueError"), (partial(os._exit, 1), "crashed")],
)
def test_a_layer_that_fails_stops_the_worker(launcher, monkeypatch, layer, cause):
    change_layers(monkeypatch, lambda *layers: [layer, *layers])
    with pytest.raises(CannotConfine, match=cause):
        outcome(launcher, "1")


def test_an_attempt_that_fails_for_another_reason_proves_nothing(launcher, monkeypatch, tmp_path):
    with probe.bait(tmp_path) as bait:
        monkeypatch.setattr(launcher, "bait", probe.Bait(tmp_path / "missing", bait.address))
        with pytest.raises(CannotConfine, match="FileNotFoundError"):
            outcome(launcher, "1")


def test_the_trial_is_made_on_the_class_folder(untried, monkeypatch, tmp_path):
    monkeypatch.setattr(untried, "private", tmp_path)
    monkeypatch.setattr(untried, "readable", [*untried.readable, tmp_path.resolve()])
    with pytest.raises(CannotConfine, match=r"could still read a private file\. Grade on Linux"):
        outcome(untried, "1")
    assert os.listdir(tmp_path) == []


def test_rules_that_leave_a_package_unreadable_stop_the_run(untried, monkeypatch):
    """As when ridgelib is on a Windows drive in WSL 2."""
    drive = SimpleNamespace(mountpoint=str(LIBRARY), fstype="9p")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [drive])
    layers = confinement.layers

    def without_library(paths, scratch):
        return layers([path for path in paths if not LIBRARY.is_relative_to(path)], scratch)

    monkeypatch.setattr(confinement, "layers", without_library)
    with pytest.raises(CannotConfine, match="what lessons need.*PermissionError.*/mnt/c.*Linux home"):
        outcome(untried, "1")


def test_workers_that_are_not_forked_are_confined_too(target, monkeypatch):
    monkeypatch.setattr(launchers, "CAN_FORK", False)  # as on macOS
    with Launcher(Limits(), confined=True) as fresh:
        assert outcome(fresh, ATTEMPTS["read"].format(**target)) == "PermissionError"


def test_a_failed_probe_stops_grade_but_not_the_demo(course, monkeypatch, tmp_path):
    change_layers(monkeypatch, lambda *_: [])
    with pytest.raises(CannotConfine, match="could still read.*--unconfined"):
        command("grade", course.root, course.zip({"s/x.ipynb": worked(course.lesson)}))
    assert not (course.root / "grades.csv").exists() and not list(course.root.glob("autograded/*"))
    monkeypatch.setattr(confinement, "unavailable", lambda: "it has no Landlock")
    said = command("demo", tmp_path / "demo", "--students", 1)
    assert "would stop, as it has no Landlock" in said and "Ran 1 submission." in said


def test_the_seatbelt_profile_quotes_paths_and_a_refusal_is_raised(monkeypatch, tmp_path):
    """The system call is a stand-in, so this says nothing of how macOS takes the profile."""
    scratch, file, profiles = tmp_path / 'Zoë "x") \\', tmp_path / "file", []
    scratch.mkdir()

    def sandbox_init(profile, flags, error):
        profiles.append(profile.decode())
        error._obj.value = b"bad rule"
        return -1

    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(sandbox_init=sandbox_init))
    with pytest.raises(OSError, match="bad rule"):
        macos.restrict([file], scratch)
    assert f'file-map-executable (literal "{file}"))' in profiles[0]
    assert f'file-write* (subpath "{tmp_path}/Zoë \\"x\\") \\\\"))' in profiles[0]


def test_a_class_that_student_code_could_read_is_refused(course, monkeypatch):
    monkeypatch.setattr(confinement, "readable", lambda: [course.root.parent])
    with pytest.raises(Refusal, match="which student code can read"):
        course.grade()
