import os
import platform
import subprocess
import sys

import pytest

DECODE_ON_A_THREAD = """
import collections, resource, threading, cv2, numpy as np
from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.memory import reuse_image_memory

reuse_image_memory()
jpeg = cv2.imencode(".jpg", np.zeros((2160, 3840, 3), np.uint8))[1].tobytes()

def decode():
    # The node holds the frame before the one that it decodes, and at times one more.
    kept = collections.deque(maxlen=2)
    for index in range(12):
        if index == 6:
            before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        kept.append(decode_compressed(jpeg, "a frame"))
    print(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before)

threading.Thread(target=decode).start()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_a_thread_that_decodes_4k_frames_stops_asking_for_new_pages() -> None:
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    faults = subprocess.check_output([sys.executable, "-c", DECODE_ON_A_THREAD], env=plain)
    # One frame has 6,000 pages.
    assert int(faults) < 600
