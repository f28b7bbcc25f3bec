"""Makes libraries that start processes do their work inside this one."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from autograder.host import pytorch
from autograder.host.pools import shared
from autograder.host.pools.pool import Pool, ThreadPool
from autograder.host.pools.process import Process
from autograder.host.pools.worker import CPU_COUNT, Worker, fresh_seed
from autograder.host.quiet import patch_pandas_plotting

# Each thread's stack counts against the memory limit.
_MAX_POOL_THREADS = 100
_DEFAULT_POOL_THREADS = 8


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _patch_multiprocessing(module: ModuleType) -> None:
    parts: dict[str, Any] = {
        **shared.FACTORIES,
        "Pool": Pool,
        "Process": Process,
        "Manager": shared.Manager,
        "cpu_count": lambda: CPU_COUNT,
        "set_start_method": _do_nothing,
    }
    vars(module).update(parts)
    contexts = [module.get_context(method) for method in module.get_all_start_methods()]
    for context in (module.context._default_context, *contexts):
        vars(context).update(parts)


def _patch_pool(module: ModuleType) -> None:
    vars(module).update(Pool=Pool, ThreadPool=ThreadPool)


def _patch_shared_ctypes(module: ModuleType) -> None:
    # Values and arrays are made in ordinary memory, instead of a mapped file.
    vars(module)["_new_value"] = shared.new_ctypes_value


def _patch_shared_memory(module: ModuleType) -> None:
    vars(module)["SharedMemory"] = shared.SharedMemory


def _patch_process_executor(module: ModuleType) -> None:
    from concurrent import futures

    class ProcessPoolExecutor(futures.Executor):
        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: Any = None,
            initializer: Callable[..., Any] | None = None,
            initargs: Any = (),
            *,
            max_tasks_per_child: int | None = None,
        ) -> None:
            self._max_workers = max_workers or CPU_COUNT
            self._worker = Worker(initializer, initargs)

        def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            return self._worker.submit(function, *args, **kwargs)

    for owner in (module, futures):
        vars(owner)["ProcessPoolExecutor"] = ProcessPoolExecutor


def _patch_thread_executor(module: ModuleType) -> None:
    initialize = module.ThreadPoolExecutor.__init__

    def with_few_threads(self: Any, max_workers: int | None = None, *args: Any, **kwargs: Any) -> None:
        initialize(self, min(max_workers or _DEFAULT_POOL_THREADS, _MAX_POOL_THREADS), *args, **kwargs)

    module.ThreadPoolExecutor.__init__ = with_few_threads


def _patch_joblib(module: ModuleType) -> None:
    """Run every backend's tasks in order. Those that were meant for processes go through a Worker."""
    import numpy as np

    sequential = module.BACKENDS["sequential"]
    processes = type("ProcessBackend", (sequential,), {"uses_threads": False, "supports_sharedmem": False})
    module.BACKENDS.update(threading=sequential, loky=processes, multiprocessing=processes)
    vars(module).update(DEFAULT_BACKEND="loky", DEFAULT_PROCESS_BACKEND="loky")
    run_tasks = module.Parallel.__call__

    def call(self: Any, iterable: Any) -> Any:
        if not isinstance(self._backend, processes) or self.n_jobs == 1:
            return run_tasks(self, iterable)
        # joblib's workers are new interpreters, which do not inherit the caller's random state.
        worker = Worker(np.random.seed, [fresh_seed()])
        tasks: Any = ((worker.call, (partial(task, *args, **kwargs),), {}) for task, args, kwargs in iterable)
        return run_tasks(self, tasks)

    module.Parallel.__call__ = call


def _patch_pdb(module: ModuleType) -> None:
    # `breakpoint()` calls this function too.
    vars(module)["set_trace"] = _do_nothing
    module.Pdb.set_trace = _do_nothing


# By module name. Each is to be called once, right after its module is imported.
PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "torch": pytorch.patch,
    "multiprocessing": _patch_multiprocessing,
    "multiprocessing.pool": _patch_pool,
    "multiprocessing.sharedctypes": _patch_shared_ctypes,
    "multiprocessing.shared_memory": _patch_shared_memory,
    "concurrent.futures.process": _patch_process_executor,
    "concurrent.futures.thread": _patch_thread_executor,
    "joblib.parallel": _patch_joblib,
    "pdb": _patch_pdb,
    "pandas.plotting._core": patch_pandas_plotting,
}
