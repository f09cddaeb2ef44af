"""One job in several processes: started here on one machine, or from outside by `torchrun`."""

import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist
import torch.multiprocessing as mp

from videosegmenter.errors import UserError
from videosegmenter.progress import say

Result = TypeVar("Result")
PATIENCE = timedelta(
    days=30
)  # a rank may wait for a baseline; a dead rank is noticed by the launcher, not by a timeout


def rank() -> int:
    """Return this process's number."""
    return dist.get_rank() if dist.is_initialized() else 0


def world_size() -> int:
    """Count the processes."""
    return dist.get_world_size() if dist.is_initialized() else 1


def local_device(devices: Sequence[torch.device]) -> torch.device:
    """Pick this process's device."""
    return devices[int(os.environ["LOCAL_RANK"]) % len(devices)] if dist.is_initialized() else devices[0]


def _connect(**where: Any) -> None:
    dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=PATIENCE, **where)


def join_torchrun() -> None:
    """Join the other ranks, if `torchrun` started this process."""
    if dist.is_torchelastic_launched() and not dist.is_initialized():
        _connect()


def gather(value: Result) -> list[Result]:
    """Give every rank the values of all ranks."""
    values = [value] * world_size()
    if dist.is_initialized():
        dist.all_gather_object(values, value)
    return values


def on_first_rank(work: Callable[[], Result]) -> Result:
    """Do something once, and give every rank its result or its `UserError`."""
    result: Any = None
    if rank() == 0:
        try:
            result = work()
        except UserError as error:
            result = error
    result = gather(result)[0]
    if isinstance(result, UserError):
        raise result
    return result


def _run_rank(number: int, count: int, threads: int, folder: Path, work: Callable[[], Any]) -> None:
    os.environ.update(LOCAL_RANK=str(number), LOCAL_WORLD_SIZE=str(count))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # one machine: listen on no other interface
    torch.set_num_threads(threads)
    _connect(store=dist.FileStore(str(folder / "store"), count), rank=number, world_size=count)
    try:
        result = work()
    except (UserError, OSError) as error:
        (folder / f"error{number}").write_bytes(pickle.dumps(error))
        sys.exit(2)
    if number == 0:
        (folder / "result").write_bytes(pickle.dumps(result))
    dist.destroy_process_group()


def launch(work: Callable[[], Result], count: int) -> Result:
    """Run picklable `work` in `count` processes, or in this one if one is enough or it is a rank already."""
    if count == 1 or dist.is_initialized():
        return work()
    with tempfile.TemporaryDirectory() as name:
        folder, stopped = Path(name), []
        context = mp.spawn(
            _run_rank, (count, max(torch.get_num_threads() // count, 1), folder, work), count, join=False
        )

        def forward(number: int, _: Any) -> None:
            stopped.append(number)
            for process in context.processes:
                process.terminate()

        previous = {number: signal.signal(number, forward) for number in (signal.SIGTERM, signal.SIGINT)}
        try:
            while not context.join(grace_period=5):
                pass
        except (mp.ProcessExitedException, mp.ProcessRaisedException) as error:
            if stopped:
                raise SystemExit(128 + stopped[0]) from None
            for report in folder.glob("error*"):
                raise pickle.loads(report.read_bytes()) from None
            say(f"{error}\nA process was lost, and the others were stopped. The same command resumes the run.")
            raise SystemExit(1) from None
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        return pickle.loads((folder / "result").read_bytes())
