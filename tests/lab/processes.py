"""Child processes that never outlive the lab, and waiting with a deadline."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)
_reserved = []


def free_port():
    """The port stays bound, though not listening, so that no other lab is given it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":
        _reserved.append(holder)
    else:
        holder.close()
    return port


def isolated_environment(**extra):
    """Nothing in it leads to the user's own cluster."""
    prefixes = ("KUBE", "RESOURCE_POLICY_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(prefixes)}
    return (
        kept
        | {
            "KUBECONFIG": os.devnull,
            "KUBERC": "off",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        | extra
    )


def eventually(probe, timeout=30, interval=0.05):
    """Return the probe's first true result. A failed assertion in it counts as not yet."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := probe():
                return result
            failure = AssertionError(f"still {result!r} after {timeout} s")
        except AssertionError as error:
            failure = error
        if time.monotonic() > deadline:
            raise failure
        time.sleep(interval)


def _die_with_parent():
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class Process:
    def __init__(self, command, log, **environment):
        self.log = Path(log)
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=isolated_environment(**environment),
                start_new_session=True,
                preexec_fn=_die_with_parent,
            )

    @property
    def running(self):
        return self.popen.poll() is None

    def output(self):
        return self.log.read_text(errors="replace")

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def terminate(self):
        self.popen.terminate()
        return self.popen.wait(30)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.popen.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory_mib(self, peak=True):
        lines = Path(f"/proc/{self.popen.pid}/status").read_text().splitlines()
        name = "VmHWM" if peak else "VmRSS"
        return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024
