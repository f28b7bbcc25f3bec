"""Names the cells where a notebook, read from top to bottom, is not the code that the kernel has."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from autograder.loading.names import ANY_NAME
from autograder.loading.parsing import Broken
from autograder.loading.program import Program
from autograder.loading.reach import is_same_code
from autograder.loading.relevance import Relevance
from autograder.loading.statements import Place, Statement
from autograder.selfcheck.kernel_code import KernelCode


class _Moment(NamedTuple):
    """How many statements have run in the kernel, and how many in the notebook."""

    kernel: int
    notebook: int


class _Lookup(NamedTuple):
    name: str
    read_at: _Moment
    # When any function that the name holds is called, and so reads names of its own.
    called_at: _Moment


def differences(code: KernelCode, notebook: Program, roots: Collection[str]) -> list[str]:
    """Return a remark for each name behind the `roots` that gets its value from other code in the two."""
    ran, written = code.graph.statements, notebook.statements
    end = _Moment(len(ran), len(written))
    pending = [_Lookup(root, end, end) for root in roots]
    seen = set(pending)
    remarks = []
    for name, read_at, called_at in pending:  # The list grows meanwhile.
        may_be_starred = _is_imported(name, code.namespace)
        in_kernel = _last_binding(name, ran[: read_at.kernel], may_be_starred)
        in_notebook = _last_binding(name, written[: read_at.notebook], may_be_starred)
        if in_kernel and in_notebook and _is_same(in_kernel, in_notebook):
            here = _Moment(ran.index(in_kernel), written.index(in_notebook))
            needs = [_Lookup(read, here, here) for read in sorted(in_kernel.names.reads_now)]
            needs += [_Lookup(read, called_at, called_at) for read in sorted(in_kernel.names.reads_later)]
            pending += [need for need in needs if need not in seen]
            seen.update(needs)
        elif in_kernel or in_notebook:
            remarks.append(_remark(name, in_kernel, in_notebook, written))
    return list(dict.fromkeys(remarks))


def uneven_uses(code: KernelCode, notebook: Program, roots: Collection[str]) -> Iterator[str]:
    """Yield a remark for each statement that could change what the `roots` use, and did not run just once."""
    ran = _affecting(code.program, roots) & set(code.graph.statements)
    written = _affecting(notebook, roots)
    in_order = (*code.graph.statements, *notebook.statements)
    by_text = {
        statement.text: statement for statement in in_order if statement in ran or statement in written
    }
    for text, statement in by_text.items():
        runs = sum(other.text == text for other in ran)
        copies = sum(other.text == text for other in written)
        if statement.is_inert or statement.is_import or runs == copies:
            continue
        if not copies:
            yield f"This ran, but is not in the notebook.\n{statement.place}"
        else:
            yield f"This {'ran more than once' if runs > copies else 'has not been run'}.\n{statement.place}"


def _affecting(program: Program, roots: Collection[str]) -> frozenset[Statement]:
    return Relevance(program, roots, ()).affecting_any(roots)


def _is_imported(name: str, namespace: Mapping[str, Any]) -> bool:
    """Return whether the name holds a function or class from a module, which `import *` may have brought."""
    return getattr(namespace.get(name), "__module__", "__main__") != "__main__"


def _last_binding(name: str, statements: Sequence[Statement], may_be_starred: bool) -> Statement | None:
    names = {name, ANY_NAME} if may_be_starred else {name}
    return next((statement for statement in reversed(statements) if names & statement.binds), None)


def _is_same(ran: Statement, written: Statement) -> bool:
    if isinstance(written.node, Broken):
        return False
    if ran.is_import:
        # One line may hold several imports, and each is a statement.
        return ast.dump(written.node) == ast.dump(ran.node)  # type: ignore[arg-type]
    return ran.text == written.text or is_same_code(written.node, ran.text)


def _remark(
    name: str,
    ran: Statement | None,
    written: Statement | None,
    notebook: Sequence[Statement],
) -> str:
    """Return why the statement that set a name in the kernel is not the one that sets it in the notebook."""
    if written is None:
        assert ran
        return f"`{name}` was set by a cell that is deleted, changed, moved or not saved yet.\n{ran.place}"
    if isinstance(written.node, Broken):
        return f"The cell with `{name}` is not valid Python.\n{written.page.place(written.node.error_line)}"
    if ran is None:
        return f"The cell that sets `{name}` has not been run, or ran too late.\n{written.place}"
    twin = next((statement for statement in notebook if _is_same(ran, statement)), None)
    if twin is None and written.is_stub:
        return f"`{name}` is still blank there. Save the notebook.\n{written.place}"
    if twin is None:
        advice = "Save the notebook, and run the cell if you have edited it since."
        return f"This `{name}` is not the one that you ran last. {advice}\n{_first_change(ran, written)}"
    if notebook.index(twin) > notebook.index(written):
        return f"This changes `{name}`, and ran more than once or out of order.\n{twin.place}"
    return f"`{name}` is set again further down, but its earlier cell ran last.\n{written.place}"


def _first_change(ran: Statement, written: Statement) -> Place:
    """Return the first line of the notebook's statement that the kernel's lacks."""
    known = set(ran.page.lines[ran.first - 1 : ran.last])
    numbers = range(written.first, written.last + 1)
    changed = (number for number in numbers if written.page.lines[number - 1] not in known)
    return written.page.place(next(changed, written.first))
