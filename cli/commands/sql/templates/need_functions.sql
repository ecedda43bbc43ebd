IF NOT is_installed THEN
    RAISE USING MESSAGE = 'the schema ' || {schema_text} || ' has no next_id() of rimeid; '
        || 'run the script from `rimeid sql --migration` first, and give both the same --schema';
ELSIF older_node_bits <> {node_bits} THEN
    RAISE USING MESSAGE = 'the schema ' || {schema_text} || ' has the next_id() of an older script, which would keep '
        || 'its own node id; run the script from `rimeid sql --migration` first, or claim that node id with --node';
END IF;
