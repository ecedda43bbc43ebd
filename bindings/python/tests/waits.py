import time

# It only keeps a failure from hanging.
PATIENCE = 120


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)
