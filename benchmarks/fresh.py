"""Time one piece of work and its peer in this process: `python -m benchmarks.fresh NAME FILE`."""

import json
import sys
import time
from statistics import median

import numpy as np

import skerry

CALLS = 7


def straight(land):
    plan = skerry.connect(land)
    return len(plan.bridges) + plan.network_count


def opencv(land):
    import cv2

    return cv2.connectedComponents(land.view("u1"), connectivity=4)[0] - 1


def islands(land):
    return skerry.find_islands(land).count


def label_image(land):
    return skerry.find_islands(land).labels()


def sweep(seats):
    return skerry.Groups(seats, 20, at_least={"S": 11}).count()


def seconds(job, values):
    start = time.perf_counter()
    job(values)
    return time.perf_counter() - start


# Our work, and the peer's.
WORK = {
    "packbits": (straight, np.packbits),
    "opencv": (straight, opencv),
    "islands": (islands, opencv),
    "label-image": (label_image, opencv),
    "sweep": (sweep, None),
}

if __name__ == "__main__":
    ours, peer = WORK[sys.argv[1]]
    values = np.load(sys.argv[2])
    for job in filter(None, (ours, peer)):  # Load the code, so that only the work is timed.
        job(values[..., :600, :600].copy()[..., : len(values[0]) // 2, :])
    our_times = []
    peer_times = []
    for _ in range(CALLS):
        our_times.append(seconds(ours, values))
        if peer:
            peer_times.append(seconds(peer, values))
    print(json.dumps([our_times[0], median(our_times), median(peer_times or [0])]))
