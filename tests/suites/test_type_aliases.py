"""A test can use the student's type aliases and generic classes, as its annotations often do."""

from tests.suites.paragraphs import assert_all_pass
from tests.suites.support import graded, scores, suite

SOURCE = """
from typing import Annotated, Callable, Generic, Literal, Optional, Sequence, TypeVar
import numpy as np
import numpy.typing as npt
Item = TypeVar("Item")
Shape = Sequence[int]
Pair = tuple[int, float]
Number = int | float
Maybe = Optional[str]
Storage = npt.NDArray[np.float64]
Step = Callable[[float], float]
Mode = Literal["train", "test"]
Metres = Annotated[float, "m"]
Batch = Sequence[Item]
class Box(Generic[Item]):
    def __init__(self, item): self.item = item
def size(shape: Shape) -> Pair: return len(shape), 0.5
"""
TOP = """
from typing import List, Optional, Sequence, Union, get_args, get_origin, get_type_hints
import m
ALIASES = [m.Shape, m.Pair, m.Number, m.Maybe, m.Storage, m.Step, m.Mode, m.Metres, m.Batch, m.Item]
"""
TESTS = """
# aliases annotate a helper
for alias in ALIASES:
    def helper(a: Optional[alias], b: List[alias], c: list[alias], d: alias | None) -> Union[alias, int]: pass

# aliases are taken apart
assert get_origin(m.Pair) is tuple and get_args(m.Pair) == (int, float)
assert get_args(m.Shape) == get_args(m.Batch[int]) == (int,)
assert get_args(m.Number) == (int, float)
assert get_args(m.Mode) == ("train", "test")
assert get_args(m.Metres) == (float, "m")

# hints are read
assert get_args(get_type_hints(m.size)["return"]) == (int, float)

# a generic class takes a parameter
def unbox(box: m.Box[int]) -> Optional[m.Box[int]]: return box.item
assert unbox(m.Box[int](3)) == 3
"""


def test_aliases_behave_as_in_one_process(tmp_path):
    assert_all_pass(tmp_path, TOP, TESTS, {"m.py": SOURCE})


def test_an_alias_of_a_lost_host_is_forgotten(tmp_path):
    files = suite("""
        from typing import Optional
        import m

        def size(shape: Optional[m.Shape]): return m.size(shape)[0]

        class T(unittest.TestCase):
            @weight(1)
            def test_crash(self): m.crash()
            @weight(1)
            def test_size(self): self.assertEqual(size([2, 3]), 2)
    """)
    source = f"{SOURCE}import os\ndef crash(): os._exit(0)"
    assert scores(graded(tmp_path, files, {"m.py": source})) == {"crash": 0, "size": 1}
