"""Every kind of value that can cross from student code."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

dtypes = st.sampled_from([np.dtype(code) for code in "?bilBLefdD"])
shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
texts = st.text(st.characters(), max_size=5)
keys = texts | st.integers() | st.tuples(st.integers())
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.sampled_from([10**400, -(2**64)]),
    st.floats(),
    st.complex_numbers(),
    texts,
    st.binary(max_size=5),
    st.sets(st.integers(), max_size=3),
    dtypes.flatmap(arrays.from_dtype),
    arrays.arrays(dtypes, shapes),
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=4).map(tuple)
        | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=8,
)
