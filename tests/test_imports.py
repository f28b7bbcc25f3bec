"""The engine's import graph, as grimp reads it. Imports inside functions count."""

from graphlib import TopologicalSorter

import grimp
import pytest

from autograder.packing import engine_files
from autograder.submission import module_of


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("autograder", cache_dir=None)


@pytest.mark.parametrize(
    "entry", ["gradescope.__main__", "selfcheck.kernel", "cli.grade_class", "sandbox.warm"]
)
def test_a_packed_engine_has_what_its_entry_imports_and_nothing_else(graph, entry):
    needed, pending = set(), [f"autograder.{entry}"]
    while pending:
        if (module := pending.pop()) and module not in needed:
            needed.add(module)
            pending += [module.rpartition(".")[0], *graph.find_modules_directly_imported_by(module)]
    assert set(map(module_of, engine_files([entry]))) == needed


def test_no_files_import_each_other_in_a_circle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # With a circle, this raises an error that lists its files.
    in_order = list(TopologicalSorter(imports).static_order())
    assert "autograder.grading" in in_order
