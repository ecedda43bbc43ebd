"""Prints IDs from the generator in the environment until one fails, for bindings/common/tests/one_node.rs."""

import rimeid

for id in rimeid.Generator.from_env():
    print(id, flush=True)
