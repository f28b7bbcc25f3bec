"""Keeps one call's use of PyTorch from changing the next. Nothing here imports it."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

# PyTorch's global settings, each as the names of the functions that read and write it.
_DEFAULT_DTYPE = "get_default_dtype", "set_default_dtype"
# Each call starts with these values, whatever an earlier one, or an experiment, has left.
_FIXED = {
    ("is_grad_enabled", "set_grad_enabled"): True,
    ("get_num_threads", "set_num_threads"): 1,
    ("is_anomaly_enabled", "set_anomaly_enabled"): False,
    ("are_deterministic_algorithms_enabled", "use_deterministic_algorithms"): False,
}
Settings = dict[tuple[str, str], Any]
_kept: Settings = {}


def keep_settings() -> None:
    """Start later calls with the present default dtype, on which the code that set it relies."""
    if torch := _loaded_torch():
        _kept[_DEFAULT_DTYPE] = torch.get_default_dtype()


def reset(seed: int) -> None:
    if torch := _loaded_torch():
        # `torch.manual_seed` also visits each kind of GPU, which takes longer than most calls do.
        torch.default_generator.manual_seed(seed)
        _apply(torch, {**_FIXED, **_kept})


@contextlib.contextmanager
def restored() -> Iterator[None]:
    """Put the random state and the settings back afterwards."""
    torch = _loaded_torch()
    if torch is None:
        yield
        return
    settings = {setting: getattr(torch, setting[0])() for setting in (*_FIXED, _DEFAULT_DTYPE)}
    state = torch.get_rng_state()
    try:
        yield
    finally:
        torch.set_rng_state(state)
        _apply(torch, settings)


def patch(torch: Any) -> None:
    """Keep a host's PyTorch to one thread of one process, and seed it, as it may load during a call."""
    if torch is not _loaded_torch():
        return
    keep_settings()
    reset(0)
    torch.set_num_threads = torch.set_num_interop_threads = lambda count: None
    # One process shares all its memory already.
    torch.Tensor.share_memory_ = torch.UntypedStorage.share_memory_ = lambda self: self
    initialize = torch.utils.data.DataLoader.__init__

    def without_workers(self: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, *args, **kwargs)
        vars(self).update(num_workers=0, persistent_workers=False, timeout=0)

    torch.utils.data.DataLoader.__init__ = without_workers


def _loaded_torch() -> Any:
    """Return PyTorch if it is loaded, and otherwise None. A student's own file may have its name."""
    return sys.modules.get("torch") if "torch._C" in sys.modules else None


def _apply(torch: Any, settings: Settings) -> None:
    for (read, write), value in settings.items():
        if getattr(torch, read)() != value:
            getattr(torch, write)(value)
