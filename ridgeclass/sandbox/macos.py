"""Confinement on macOS: one Seatbelt profile, which denies all that it does not name."""

import ctypes
import json
from pathlib import Path

# Not all of /System, which holds /System/Volumes/Data and so every home folder. The last three have the
# libraries that a Python from Homebrew or MacPorts loads.
SYSTEM = """/usr/lib /System/Library /System/Volumes/Preboot/Cryptexes/OS /Library/Fonts /usr/share/zoneinfo
    /etc/localtime /dev/urandom /opt/homebrew/Cellar /usr/local/Cellar /opt/local/lib""".split()
# So no network or name lookup, no new process, and no Mach service, through which an app could be opened.
# Another process's environment is reached by process-info or by sysctl, so both are narrowed.
PROFILE = """(version 1)
(deny default)
(deny process-info*)
(allow process-info* (target self))
(allow signal (target self))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
    (sysctl-name "kern.hostname") (sysctl-name "kern.version") (sysctl-name "kern.usrstack64")
    (sysctl-name "kern.maxfilesperproc") (sysctl-name "sysctl.proc_translated"))
(allow file-read-metadata)
(allow file-read* file-map-executable {readable})
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write* {scratch})
"""


def restrict(readable: list[Path], scratch: Path) -> None:
    profile = PROFILE.format(readable=" ".join(map(_filter, readable)), scratch=_filter(scratch))
    sandbox_init, error = ctypes.CDLL(None).sandbox_init, ctypes.c_char_p()
    if sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(error)):
        raise OSError(f"Seatbelt refused the profile: {(error.value or b'').decode(errors='replace')}")


def _filter(path: Path) -> str:
    return f"({'subpath' if path.is_dir() else 'literal'} {json.dumps(str(path), ensure_ascii=False)})"
