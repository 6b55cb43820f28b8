"""Where the trials run. Either way each outcome is yielded, with its trial's position, as it comes."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from multiprocessing.connection import Connection, wait

from kubesim.kube.errors import UserError
from kubesim.simulation.collector import free_unused_clusters, sparing_collections
from kubesim.simulation.comparing.trials import Trial, Workload, run_trial
from kubesim.simulation.scenarios.playing import Outcome

DASK_PATIENCE_SECONDS = 30


def on_local_processes(workload: Workload, trials: Sequence[Trial], jobs: int | None) -> Iterator[tuple[int, Outcome]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with ProcessPoolExecutor(min(jobs or cores, len(trials)), context, _start_worker, (lifeline,)) as pool:
        try:
            positions = {pool.submit(_run_in_worker, workload, trial): number for number, trial in enumerate(trials)}
            for future in as_completed(positions):
                yield positions[future], future.result()
        except BrokenProcessPool:
            raise UserError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
        finally:
            held.close()  # After a failure or Ctrl-C, the other runs are not waited for.


def _run_in_worker(workload: Workload, trial: Trial) -> Outcome:
    free_unused_clusters()
    with sparing_collections():
        return run_trial(workload, trial)


def _start_worker(lifeline: Connection) -> None:
    def exit_with_parent() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="warning: %(message)s")
    sys.stdout = sys.stderr  # A plugin may print.
    threading.Thread(target=exit_with_parent, daemon=True).start()


def on_dask(workload: Workload, trials: Sequence[Trial], address: str) -> Iterator[tuple[int, Outcome]]:
    try:
        dask = import_module("distributed")
    except ImportError:
        raise UserError("--dask needs Dask: pip install 'kubesim[dask]'") from None
    try:
        client = dask.Client(address, timeout=DASK_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"--dask: cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=DASK_PATIENCE_SECONDS)
            # A function of the standard library, since one of ours could not even be unpickled there.
            client.run(exec, "import kubesim")
            shared = client.scatter(workload, hash=False)
            futures = [client.submit(run_trial, shared, trial, elsewhere=True, pure=False) for trial in trials]
            positions = {future.key: number for number, future in enumerate(futures)}
            for future in dask.as_completed(futures, loop=client.loop):
                yield positions[future.key], future.result()
        except UserError:
            raise
        except ImportError as error:
            raise UserError(f"--dask: every worker needs kubesim installed: {error}") from None
        except Exception as error:  # Dask's own failures share no base class.
            raise UserError(f"--dask: {type(error).__name__}: {error}") from None
