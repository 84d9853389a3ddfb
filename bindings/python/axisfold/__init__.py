"""Fast, exact tensor reductions, with NumPy's conventions.

>>> import axisfold
>>> axisfold.max_with_index([[1, 5], [7, 2]], axis=1)
(array([5, 7]), array([1, 0]))

OPS maps the name of each op to the names of its results.
"""

from axisfold._core import *  # noqa: F403
from axisfold._core import __version__ as __version__
