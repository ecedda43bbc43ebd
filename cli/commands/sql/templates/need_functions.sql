IF to_regprocedure({schema_text} || '.next_id_node(jsonb)') IS NULL THEN
    RAISE USING MESSAGE = 'the schema ' || {schema_text} || ' has no next_id() that takes a claim; '
        || 'run the script from `rimeid sql --migration` first, and give both the same --schema';
END IF;
