"""Running independent tasks side by side, with results that do not depend on how."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from cerebel.support.errors import InputError
from cerebel.support.remote import run_on_cluster

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps are finished, and how many there are."""


def no_progress(what: str, done: int, total: int) -> None:
    """Report nothing."""


def run_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Result]:
    """Yield ``work(task)`` for each task, in order, using ``jobs`` cores (default: all).

    Threads suffice because kernels release the GIL. Each task gets one BLAS thread, since sums differ in the last bit
    between one thread and two. With a ``scheduler``, the tasks run on that Dask cluster instead. Either way only a few
    tasks are drawn ahead of the results that have been taken.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs must be at least 1, or -1 for all cores; got {jobs}.")
    if scheduler is not None:
        yield from run_on_cluster(work, tasks, scheduler)
        return
    with threadpool_limits(1):
        parallel = joblib.Parallel(n_jobs=jobs or -1, backend="threading", return_as="generator")
        yield from parallel(joblib.delayed(work)(task) for task in tasks)
