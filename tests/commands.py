"""`vseg` in processes of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

VSEG = [sys.executable, "-m", "videosegmenter"]
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "GLOO_SOCKET_IFNAME": "lo",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def start(*command, env=None, **options):
    return subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | ENVIRONMENT | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def finish(process, status=0):
    """Return the output of a process, which must end with this status."""
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def run(*command, status=0, **options):
    return finish(start(*command, **options), status)


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
