"""Real Jupyter kernels, each in a process of its own, forked from one that has imported the libraries."""

import os
import sys

from .executed import CONTEXT


class ForkedKernel:
    """Stands in for jupyter_client's `launch_kernel`, and for the Popen that it returns."""

    stdin = stdout = stderr = None

    def __init__(self, command, env, cwd=None, **_):
        ours, theirs = CONTEXT.Pipe()
        arguments = command[command.index("-f") :]
        self.process = CONTEXT.Process(
            target=_serve, args=(arguments, env, cwd or os.getcwd(), theirs), daemon=True
        )
        with ours:
            with theirs:
                self.process.start()
            self.pid = ours.recv()  # Jupyter signals the kernel's process group, so it must have left ours

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()
        return self.process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _serve(arguments, environment, folder, started):
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    started.send(os.getpid())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    IPKernelApp.launch_instance(parent_handle=os.getppid())
