// Prints IDs from the generator in the environment until one fails, for bindings/common/tests/one_node.rs.

import { Generator } from "rimeid";

const ids = await Generator.fromEnv();
for (;;) console.log(await ids.nextStringAsync());
