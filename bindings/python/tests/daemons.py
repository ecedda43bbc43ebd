"""Daemons that close their descriptors and reuse the numbers, on the store in the environment. Each must get an ID,
and lose nothing of its own."""

import os
import socket
import tempfile
import traceback

import rimeid


def daemon(sockets, files, draws):
    os.closerange(3, 1024)
    ends = [end for _ in range(sockets) for end in socket.socketpair()]
    opened = [tempfile.TemporaryFile(buffering=0) for _ in range(files)]
    for end in ends:
        end.sendall(b"hello")
        end.setblocking(False)
    if draws:
        assert ids.decode(ids.next_id()).node != parents_node
    ids.close()
    assert all(end.recv(9) == b"hello" for end in ends)
    assert all(file.tell() == 0 and file.write(b"hello") for file in opened)


ids = rimeid.Generator.from_env()
parents_node = ids.node
for case in [(0, 0, True), (16, 0, True), (0, 32, True), (0, 32, False)]:
    if os.fork() == 0:
        try:
            daemon(*case)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    assert os.wait()[1] == 0, case
