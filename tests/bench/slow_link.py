"""Runs a command behind a slow link: `slow_link.py COUNT_FILE COMMAND...`.

Each direction takes 50 ms and carries 20 Mbit/s. COUNT_FILE always holds the number of bytes that have passed.
"""

import os
import queue
import subprocess
import sys
import threading
import time

DELAY = 0.05
BYTES_PER_SECOND = 20e6 / 8
# Like ssh, it takes in this much ahead of the wire, and what comes later waits behind that.
BUFFERED_READS, READ_BYTES = 512, 4096


class Counter:
    def __init__(self, path):
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        self.lock = threading.Lock()
        self.total = 0

    def add(self, count):
        with self.lock:
            self.total += count
            os.pwrite(self.file, b"%20d" % self.total, 0)


def take_in(source, under_way):
    wire_is_free = 0
    while data := os.read(source, READ_BYTES):
        wire_is_free = max(wire_is_free, time.monotonic()) + len(data) / BYTES_PER_SECOND
        under_way.put((wire_is_free + DELAY, data))
    under_way.put(None)


def relay(source, target, counter):
    under_way = queue.Queue(BUFFERED_READS)
    threading.Thread(target=take_in, args=(source, under_way), daemon=True).start()
    with target:
        for arrival, data in iter(under_way.get, None):
            time.sleep(max(0, arrival - time.monotonic()))
            counter.add(len(data))
            target.write(data)
            target.flush()


def main():
    counter = Counter(sys.argv[1])
    with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        threading.Thread(target=relay, args=(0, engine.stdin, counter), daemon=True).start()
        relay(engine.stdout.fileno(), sys.stdout.buffer, counter)


if __name__ == "__main__":
    main()
