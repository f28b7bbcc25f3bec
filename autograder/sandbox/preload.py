"""Imports an assignment's packages ahead of student code, so that they count toward none of its limits."""

import contextlib
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from autograder.host.pools import PATCHES
from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.codecs import Level


def preload(modules: Sequence[str]) -> None:
    """Import `modules`. One that fails is left to fail again, in sight, wherever it is needed."""
    own = [name for name in modules if name.startswith("autograder.")]
    for name in own:
        import_module(name)
    if len(own) == len(modules):
        return
    # It carries tensors and tables, and a confined host could not read its file.
    import autograder.values.libraries  # noqa: F401

    _patch_standard_library()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        for name in modules:
            with contextlib.suppress(Exception):
                import_module(name)
        for needed, warm_up in _WARM_UPS.items():
            if needed <= set(modules):
                with contextlib.suppress(Exception):
                    warm_up()
    # It has noted that /proc is there, which a host may lack. scikit-learn's KMeans would then fail.
    if "threadpoolctl" in sys.modules:
        vars(sys.modules["threadpoolctl"])["_HAS_PROCFS"] = False
    # It remembers the temporary folder, which a host knows by another path.
    vars(import_module("tempfile"))["tempdir"] = None


def _patch_standard_library() -> None:
    """Patch now what a host would patch later, since libraries copy names from it as they load."""
    for name in list(PATCHES):
        if name.partition(".")[0] in sys.stdlib_module_names:
            patch = PATCHES.pop(name)
            patch(import_module(name))


def _train_once() -> None:
    """Use an optimizer, which is when PyTorch loads half of itself."""
    torch = import_module("torch")
    layer = torch.nn.Linear(2, 2)
    optimizer = torch.optim.Adam(layer.parameters())
    layer(torch.ones(2, 2)).backward(torch.ones(2, 2))
    optimizer.step()
    optimizer.zero_grad()


def _reshape_once() -> None:
    """Read, group and reshape a table, since pandas loads the code for each at its first use."""
    pd = import_module("pandas")
    table = pd.read_csv(io.StringIO("id,kind,x\na,b,1.5\nc,b,\nd,e,2.5"), index_col="id")
    table = wire.decode(wire.encode(table), Level.FROM_GRADER)
    encode_answer(table.groupby("kind")["x"].mean())
    encode_answer(pd.crosstab(table["kind"], table["x"]))


def _fit_array_once() -> None:
    """Fit an array, which is when scikit-learn searches every installed package for plugins."""
    import_module("sklearn.preprocessing").StandardScaler().fit_transform([[0.0], [1.0]])


def _fit_table_once() -> None:
    """Fit a table, which is when scikit-learn loads its support for them."""
    table = import_module("pandas").DataFrame({"x": [0.0, 1.0]})
    import_module("sklearn.preprocessing").StandardScaler().fit_transform(table)


# Work that each host would otherwise repeat, by the modules that it needs.
_WARM_UPS = {
    frozenset({"torch"}): _train_once,
    frozenset({"pandas"}): _reshape_once,
    frozenset({"sklearn"}): _fit_array_once,
    frozenset({"pandas", "sklearn"}): _fit_table_once,
}
