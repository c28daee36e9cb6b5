"""The glob of --only. It is here, without NumPy, for the `lines` stages too."""

import re
from collections.abc import Callable
from fnmatch import translate
from urllib.parse import quote, unquote


def write_glob(glob: str) -> str:
    """Return a glob as the scripts' option. Whatever Hadoop or a shell would change in a word is percent-encoded."""
    return quote(glob, safe=":*", errors="surrogateescape")


def read_glob(option: str) -> str:
    return unquote(option, errors="surrogateescape")


def name_matcher(glob: str) -> Callable[[bytes], object]:
    """Return a test of a page's whole name. Letter case counts, and `*` matches a slash too."""
    match = re.compile(translate(glob)).match
    return lambda name: match(name.decode())
