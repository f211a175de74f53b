"""stalling-fuse.py FILE FOLDER: serves FILE in FOLDER, by the protocol of
linux/fuse.h. After SIGUSR1 it takes requests and answers none."""
import ctypes
import errno
import os
import pathlib
import signal
import struct
import sys

LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, FLUSH, INIT, BATCH_FORGET = (
    1, 2, 3, 14, 15, 18, 25, 26, 42)
ROOT, FILE = 1, 2
DATA = pathlib.Path(sys.argv[1]).read_bytes()
NAME = os.fsencode(os.path.basename(sys.argv[1]))
stalled = False


def stall(*_):
    global stalled
    stalled = True
    print("stalled", flush=True)


def attributes(node):
    mode = 0o40755 if node == ROOT else 0o100755
    return struct.pack("6Q10I", node, len(DATA), 1 + len(DATA) // 512, *[0] * 6, mode, 1, *[0] * 5)


def answer(operation, node, body):
    """Bytes, or an errno. Names and attributes expire at once, but contents stay cached."""
    if operation == INIT:
        return struct.pack("4I2HI", 7, 23, 65536, 0, 0, 0, 65536) + bytes(40)
    if operation == LOOKUP:
        found = body.rstrip(b"\0") == NAME
        return struct.pack("4Q2I", FILE, *[0] * 5) + attributes(FILE) if found else errno.ENOENT
    if operation == GETATTR:
        return bytes(16) + attributes(node)
    if operation == OPEN:
        keep_cache = 2
        return struct.pack("QII", 0, keep_cache, 0)
    if operation == READ:
        _, offset, size = struct.unpack_from("QQI", body)
        return DATA[offset:offset + size]
    return b"" if operation in (FLUSH, RELEASE) else errno.ENOSYS


device = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
if ctypes.CDLL(None).mount(b"test", os.fsencode(sys.argv[2]), b"fuse", 0, options.encode()) != 0:
    sys.exit("cannot mount")
signal.signal(signal.SIGUSR1, stall)
print("ready", flush=True)
while True:
    request = os.read(device, 1 << 20)
    _, operation, serial, node = struct.unpack_from("IIQQ", request)
    if operation in (FORGET, BATCH_FORGET):
        continue
    if stalled:
        print("ignored", flush=True)
        continue
    result = answer(operation, node, request[40:])
    error, body = (-result, b"") if isinstance(result, int) else (0, result)
    os.write(device, struct.pack("IiQ", 16 + len(body), error, serial) + body)
