"""Open Formgrader on a class folder."""

import os
import signal
import subprocess
import sys

from ..course.folder import ClassFolder


def serve(folder: ClassFolder, port: int, browser: bool) -> int:
    """Returns the server's exit code, once it has been stopped."""
    options = ["--ip=127.0.0.1", f"--port={port}", "--LabApp.default_url=/formgrader/gradebook", "-y"]
    if not browser:
        options += ["--no-browser"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options += ["--allow-root"]
    server = subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", *options], cwd=folder.root)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    return server.wait()
