"""multiget.py SOCKET ENTRIES CONNECTIONS: asks memcached for random keys, many at a time.

It reports its rate once a second, as pgbench does.
"""
import itertools
import random
import socket
import sys
import time

KEYS, REQUESTS = 500, 3000


def main(path, entries, count):
    # Made in advance, so that the client takes little CPU beside the server.
    requests = itertools.cycle([
        b"get" + b" %07d" * KEYS % tuple(random.choices(range(entries), k=KEYS)) + b"\r\n"
        for _ in range(REQUESTS)])
    answer_bytes = KEYS * len(b"VALUE 0000000 0 1\r\nx\r\n") + len(b"END\r\n")
    connections = [socket.socket(socket.AF_UNIX) for _ in range(count)]
    for connection in connections:
        connection.connect(path)
    while True:
        start, done = time.monotonic(), 0
        while (elapsed := time.monotonic() - start) < 1:
            for connection in connections:
                connection.sendall(next(requests))
            for connection in connections:
                if not connection.recv(answer_bytes, socket.MSG_WAITALL).endswith(b"END\r\n"):
                    sys.exit("multiget.py: an answer is cut short")
            done += count
        print(f"progress: {done / elapsed:.1f} tps", flush=True)


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
