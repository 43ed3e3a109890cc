"""Marks for tests that depend on how floodmark was built."""

import pytest

from harness.paths import BUILD

_CACHE = BUILD / "CMakeCache.txt"
_IS_SANITIZED = _CACHE.exists() and "-fsanitize=" in _CACHE.read_text()


def unless_sanitized(reason):
    return pytest.mark.skipif(_IS_SANITIZED, reason=reason)
