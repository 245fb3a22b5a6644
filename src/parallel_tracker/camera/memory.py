"""Allocator settings for a program that handles one large image after another."""

from __future__ import annotations

import ctypes
import os
import platform

# By default glibc maps each image afresh, and faulting its pages in takes longer than decoding it.
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
MALLOC_SETTINGS = {
    # Anything up to a 4K colour image comes from the heap. glibc allows no higher value.
    M_MMAP_THRESHOLD: 32 * 2**20,
    # The heap keeps the room of the few images that are in flight.
    M_TRIM_THRESHOLD: 64 * 2**20,
    # A thread's own heap comes in pieces of 64 MB. Only this setting keeps an empty one.
    M_TOP_PAD: 64 * 2**20,
}


def reuse_image_memory() -> None:
    """It applies to the whole process, so only a program may call it. A user's settings stand."""
    has_own = any(name.startswith("MALLOC_") for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not has_own:
        for setting, value in MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
