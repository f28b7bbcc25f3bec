"""Code written for processes computes the same inside one process, with fork, pipes and semaphores refused."""

import sys
from textwrap import dedent

import pytest

from tests.host.snippets import run_snippets

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the oracle forks")

PREAMBLE = """
import multiprocessing as mp
import random
import numpy as np

def square(n):
    return n * n

def spoil(values):
    values += 1
    return values.tolist()

def draw(seed):
    np.random.seed(seed)
    random.seed(seed)
    return round(sum(np.random.rand() + random.random() for _ in range(3000)), 6)

def raised(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__

def run_all(processes):
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]
"""
POOL_METHODS = """
    def main():
        seen = []
        with MAKE(2) as pool:
            found = [pool.map(square, range(20)), pool.map(square, []), pool.map(square, iter([1, 2]), chunksize=5)]
            found += [pool.starmap(pow, [(2, 3), (3, 2)]), pool.apply(int, ("11",), {"base": 2})]
            found += [list(pool.imap(square, range(4))), sorted(pool.imap_unordered(square, range(4), 2))]
            found += [pool.imap(square, [5]).next(timeout=60), pool.starmap_async(pow, [(2, 2)]).get(60)]
            good = pool.map_async(square, [1, 2], callback=seen.append)
            good.wait()
            bad = pool.apply_async(divmod, (1, 0), error_callback=lambda error: seen.append(type(error)))
            found += [good.ready(), good.successful(), raised(bad.get), bad.successful(), list(seen)]
            found += [raised(lambda: pool.map(square, [1, None])), raised(pool.join)]
            for n in range(300):
                pool.apply_async(square, (n,), callback=seen.append)
            pool.close()
            pool.join()
        return found, len(seen), raised(lambda: pool.map(square, [1]))
"""
SNIPPETS = {
    "pool_methods": POOL_METHODS.replace("MAKE", "mp.Pool"),
    "thread_pool_methods": "    from multiprocessing.pool import ThreadPool"
    + POOL_METHODS.replace("MAKE", "ThreadPool"),
    "dummy_pool_methods": "    from multiprocessing import dummy"
    + POOL_METHODS.replace("MAKE", "dummy.Pool"),
    "contexts": """
        from multiprocessing.pool import Pool
        def main():
            mp.set_start_method("fork", force=True)
            found = [mp.cpu_count() > 0, mp.freeze_support(), mp.current_process().name]
            for make in (mp.get_context("spawn").Pool, mp.get_context().Pool, mp.get_context("fork").Pool, Pool):
                with make(processes=1) as pool:
                    found.append(pool.map(square, [3]))
            return found
    """,
    "arguments_are_copies": """
        import functools
        class Model:
            def __init__(self):
                self.steps = []
            def fit(self, n):
                self.steps.append(n)
                return self.steps
        @functools.lru_cache
        def cached(n):
            return -n
        def main():
            W, model = np.zeros(2), Model()
            with mp.Pool(2) as pool:
                found = [pool.map(spoil, [W] * 3), pool.map(spoil, [W] * 20), pool.map(model.fit, [1, 2])]
                found += [pool.apply(functools.partial(spoil, W)), pool.map(cached, [1]), pool.map(np.negative, [1])]
            return found, W.tolist(), model.steps
    """,
    "results_are_copies": """
        BUFFER = np.zeros(1)
        def fill(n):
            BUFFER[0] = n
            return BUFFER
        def main():
            with mp.Pool(2) as pool:
                return pool.map(fill, [1, 2, 3])
    """,
    "initializer": """
        def keep(values):
            global kept
            kept = values
            kept += 1
        def look(i):
            return kept[i].item()
        def main():
            W = np.arange(3)
            with mp.Pool(2, initializer=keep, initargs=(W,)) as pool:
                return pool.map(look, range(3)), W.tolist()
    """,
    "random_states": """
        def inherited(_):
            return np.random.rand()
        def main():
            np.random.seed(7)
            random.seed(7)
            with mp.Pool(1) as pool:
                found = pool.map(inherited, range(3)) + pool.map(draw, range(4))
            return found, np.random.rand(), random.random()
    """,
    "threads_share": """
        import threading
        from multiprocessing.pool import ThreadPool
        def main():
            W, go = np.zeros(1), threading.Event()
            pool = ThreadPool(200)  # Never closed, which must not keep the interpreter from ending.
            waiting = pool.apply_async(go.wait)
            late = raised(lambda: waiting.get(0.01))
            go.set()
            pool.apply(spoil, [W])
            return late, waiting.get(), W.tolist(), pool.map(lambda n: -n, range(300))
    """,
    "executor": """
        from concurrent.futures import ProcessPoolExecutor, as_completed, wait
        def main():
            W = np.zeros(1)
            with ProcessPoolExecutor(max_workers=2, mp_context=mp.get_context("fork")) as executor:
                futures = [executor.submit(spoil, values=W) for _ in range(3)]
                found = [[future.result() for future in as_completed(futures)], len(wait(futures).done)]
                found += [list(executor.map(pow, [2, 3], [2, 2], chunksize=2)), raised(executor.submit(square, "a").result)]
            return found, W.tolist()
    """,
    "processes_and_a_queue": """
        def work(seed, W, queue):
            queue.put((seed, draw(seed), spoil(W)))
        def main():
            W, queue = np.zeros(1), mp.Queue()
            np.random.seed(1)
            codes = run_all([mp.Process(target=work, args=(seed, W, queue)) for seed in range(5)])
            return codes, sorted(queue.get() for _ in codes), W.tolist(), np.random.rand()
    """,
    "consumers_start_first": """
        def consume(jobs, done):
            for n in iter(jobs.get, None):
                done.put(square(n))
                jobs.task_done()
        def main():
            jobs, done = mp.JoinableQueue(2), mp.SimpleQueue()
            workers = [mp.Process(target=consume, args=(jobs, done), daemon=True) for _ in range(3)]
            for worker in workers:
                worker.start()
            for n in range(9):
                jobs.put(n)
            jobs.join()
            alive = [worker.is_alive() for worker in workers]
            for worker in workers:
                worker.terminate()
                worker.join()
            return sorted(done.get() for _ in range(9)), alive, [worker.exitcode for worker in workers]
    """,
    "process_subclass_and_pipe": """
        import sys
        class Doubler(mp.Process):
            def __init__(self, end):
                super().__init__()
                self.end = end
                self.calls = 0
            def run(self):
                self.calls += 1
                self.end.send(2 * self.end.recv())
                self.end.close()
        def main():
            ours, theirs = mp.Pipe()
            doubler = Doubler(theirs)
            doubler.start()
            theirs.close()
            found = [ours.poll(), ours.send(4), ours.poll(60), ours.recv(), doubler.join(), doubler.calls]
            return found, run_all([mp.Process(target=sys.exit, args=[3]), mp.Process(target=square, args=["a"])])
    """,
    "locks_and_events": """
        def work(i, barrier, go, lock, total, cells):
            barrier.wait()
            go.wait()
            with lock:
                cells[i] = i + 0.5
            with total.get_lock():
                total.value += i
        def main():
            total, cells, go, lock = mp.Value("i", 10), mp.Array("d", 3), mp.Event(), mp.Lock()
            barrier = mp.Barrier(3)
            workers = [mp.Process(target=work, args=(i, barrier, go, lock, total, cells)) for i in range(3)]
            run_all([*workers, mp.Process(target=go.set)])
            slots = mp.Semaphore(1)
            return total.value, cells[:], slots.acquire(), slots.acquire(block=False), slots.acquire(timeout=0.01)
    """,
    "shared_arrays": """
        from multiprocessing.shared_memory import SharedMemory
        def by_name(name):
            block = SharedMemory(name=name)
            np.ndarray(2, float, block.buf)[:] += 5
            block.close()
        def by_array(array):
            np.frombuffer(array)[0] += 7
        def main():
            raw, locked, block = mp.RawArray("d", [1, 2]), mp.Array("d", 2), SharedMemory(create=True, size=16)
            run_all([mp.Process(target=by_array, args=[raw]), mp.Process(target=by_name, args=[block.name])])
            run_all([mp.Process(target=spoil, args=[np.frombuffer(locked.get_obj()).reshape(2, 1)])])
            values = np.ndarray(2, float, block.buf).tolist()
            block.close()
            block.unlink()
            return raw[:], locked[:], values
    """,
    "manager": """
        def work(i, table, rows, lock, total, space, queue):
            row = [i]
            table[i] = row
            row.append("later")
            with lock:
                rows.append(row)
                total.value += i
                space.count += 1
            row.clear()
            queue.put(i)
        def main():
            with mp.Manager() as manager, mp.Pool(2) as pool:
                table, rows, queue = manager.dict(), manager.list(), manager.Queue()
                total, space = manager.Value("i", 0), manager.Namespace(count=0)
                pool.starmap(work, [(i, table, rows, manager.Lock(), total, space, queue) for i in range(3)], 3)
                table[0].append("lost")
                rows += [[9]]
                found = [dict(table), sorted(table.items()), table.keys(), table.get(7), 1 in table, table.copy(), str(table)]
                return found, list(rows), len(rows), rows[:1], total.value, space.count, queue.qsize()
    """,
    "joblib_backends": """
        from joblib import Parallel, delayed, parallel_config
        def main():
            W = np.zeros(1)
            np.random.seed(2)
            found = [Parallel(n_jobs=2, batch_size=1)(delayed(spoil)(W) for _ in range(3)), W.tolist()]
            found += [Parallel(n_jobs=2)(delayed(draw)(seed) for seed in range(3)), np.random.rand()]
            found += [list(Parallel(n_jobs=2, return_as="generator")(delayed(lambda n: -n)(n=n) for n in range(3)))]
            found += [Parallel(n_jobs=2, backend="multiprocessing")([delayed(spoil)(W)]), W.tolist()]
            for options in ({"n_jobs": 1}, {"n_jobs": 2, "prefer": "threads"}, {"n_jobs": -1, "require": "sharedmem"}):
                found += [Parallel(**options)([delayed(spoil)(W)]), W.tolist()]
            with parallel_config("threading", n_jobs=2), Parallel() as parallel:
                found += [parallel([delayed(spoil)(W)]), W.tolist()]
            return found
    """,
    "scikit_learn": """
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import cross_val_score
        def main():
            X = np.random.default_rng(0).normal(size=(40, 3))
            forest = RandomForestClassifier(5, n_jobs=2, random_state=0)
            return cross_val_score(forest, X, X[:, 0] > 0, cv=3, n_jobs=2).tolist()
    """,
    "progress_over_processes": """
        from tqdm import tqdm
        from tqdm.contrib.concurrent import process_map
        def main():
            with mp.Pool(2) as pool:
                return list(tqdm(pool.imap(square, range(3)), total=3)), process_map(square, range(3), max_workers=2)
    """,
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    sources = {name: PREAMBLE + dedent(source) for name, source in SNIPPETS.items()}
    return {mode: run_snippets(tmp_path_factory.mktemp(mode), sources, mode) for mode in ("real", "quiet")}


@pytest.mark.parametrize("name", SNIPPETS)
def test_same_result_as_with_real_processes(results, name):
    assert "Traceback" not in results["real"][name]
    assert results["quiet"][name] == results["real"][name]


def test_debuggers_do_not_stop(tmp_path):
    source = "import pdb, ipdb\npdb.set_trace(); pdb.Pdb().set_trace(); ipdb.set_trace(); breakpoint()\n"
    source += "import sys; result = sys.gettrace()"
    assert run_snippets(tmp_path, {"debugged": source}, "quiet") == {"debugged": "None"}


def test_a_wide_thread_pool_starts_few_threads(tmp_path):
    source = """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        go = threading.Event()
        with ThreadPoolExecutor(max_workers=1000) as executor:
            futures = [executor.submit(go.wait) for _ in range(300)]
            threads = threading.active_count()
            go.set()
        result = threads < 128, all(future.result() for future in futures)
    """
    assert run_snippets(tmp_path, {"wide": source}, "quiet") == {"wide": "(True, True)"}
