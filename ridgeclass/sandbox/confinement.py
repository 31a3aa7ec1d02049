"""Confine the calling process for good: Landlock for files, seccomp for system calls, and resource limits."""

import contextlib
import errno
import os
import site
import sys
import sysconfig
from pathlib import Path

from ..course.folder import LIBRARY, Limits

OLDEST_ABI = 3  # Linux 6.2; before it, Landlock cannot stop a file being truncated
SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/share/fonts /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime
    /dev/urandom /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu""".split()
# Everything else fails with EPERM: sockets, new processes, signals to others, ownership, mounts and more.
CALLS = """read write readv writev pread64 pwrite64 lseek close close_range open openat creat stat fstat lstat
    newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir
    fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync sendfile umask
    dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    getsockname recvfrom sendto mmap munmap mremap mprotect madvise brk mbind futex set_robust_list rseq membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall pause alarm setitimer sched_yield
    sched_getaffinity nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getrlimit sysinfo uname getrandom getcpu getpid getppid gettid getuid geteuid getgid getegid exit exit_group
""".split()


def unavailable() -> str:
    """Why student code cannot be confined on this machine, or nothing if it can."""
    if sys.platform != "linux":
        return "confinement uses Landlock, which only Linux has"
    import landlockpy

    if not landlockpy.supported() or landlockpy.abi_version() < OLDEST_ABI:
        return "this system has no Landlock, or one from before Linux 6.2"
    if os.uname().machine not in ("x86_64", "aarch64"):
        return "the system-call filter is written for x86-64 and ARM64 only"
    return ""


def readable() -> list[Path]:
    """Python, its packages and system libraries. Not sys.path, which can name a checkout with its keys."""
    paths = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    paths += [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    paths += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    paths += [f"{sys.base_prefix}/lib", str(LIBRARY), *SYSTEM]
    return sorted({Path(path).resolve() for path in paths if os.path.exists(path)})


class Confinement:
    """Prepared once, and applied in each forked process."""

    def __init__(self) -> None:
        self.paths = readable()

    def apply(self, scratch: str) -> None:
        self._restrict_files(scratch)
        self._restrict_calls()

    def _restrict_files(self, scratch: str) -> None:
        from landlockpy import AccessFS as Access
        from landlockpy import Ruleset, Scope

        read = Access.READ_FILE | Access.READ_DIR
        change = Access.WRITE_FILE | Access.TRUNCATE
        manage = Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR | Access.REFER
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
            for path in [*self.paths, Path("/proc/self")]:
                rules.allow_path(path, read if path.is_dir() else Access.READ_FILE)
            rules.allow_path(os.devnull, Access.READ_FILE | change)
            rules.allow_path(scratch, read | change | manage)
            rules.restrict()

    def _restrict_calls(self) -> None:
        import fcntl
        import socket
        import termios

        from seccompy import Action, ArgCmp, CmpOp, Filter

        calls = Filter(default=Action.ERRNO | errno.EPERM)
        for name in CALLS:
            with contextlib.suppress(ValueError, KeyError):  # ARM64 lacks the older calls
                calls.allow(name)
        clone_thread = 0x10000
        calls.allow("clone", args=[ArgCmp(0, CmpOp.MASKED_EQ, clone_thread, mask=clone_thread)])
        calls.errno("clone3", errno.ENOSYS)  # its flags cannot be inspected; libc then uses clone
        calls.allow("prlimit64", args={0: 0, 2: 0})  # reading its own limits only
        calls.allow("kill", args={0: os.getpid()})
        calls.allow("tgkill", args={0: os.getpid()})
        # asyncio wakes itself through a connected pair, which can reach nothing else.
        calls.allow("socketpair", args={0: socket.AF_UNIX, 1: socket.SOCK_STREAM | socket.SOCK_CLOEXEC})
        for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC):
            calls.allow("fcntl", args={1: command})
        for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONBIO):
            calls.allow("ioctl", args={1: request})
        calls.load()


def cap(limits: Limits) -> None:
    """Hard limits where the system has them. The grader's watchdog covers the rest."""
    if sys.platform != "linux":
        return
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, value in [
        (resource.RLIMIT_AS, in_use + limits.memory_mb * 2**20),
        (resource.RLIMIT_FSIZE, limits.disk_mb * 2**20),
        (resource.RLIMIT_CPU, limits.seconds * 200 + 60),  # ends a loop whose grader has died
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ]:
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (int(value) if hard < 0 else min(int(value), hard),) * 2)
