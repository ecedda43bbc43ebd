-- Without this mark, the node id came with a script that any number of databases may have run.
IF has_node_id AND (claim->'copies_fail')::boolean IS NOT TRUE THEN
    claim := '{unclaimed}';
    RAISE WARNING USING MESSAGE = 'next_id() fails until this database claims a node id: '
        || {claim_command} || this_database;
ELSIF has_node_id THEN
    claim := jsonb_build_object('database', this_database) || claim;
END IF;
