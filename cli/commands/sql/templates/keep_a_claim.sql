-- A node id that came with a script may be in every database that ran it. Only `rimeid sql --claim` gives one that stays.
IF had_node_id AND (claim->'copies_fail')::boolean IS NOT TRUE THEN
    claim := '{unclaimed}';
    RAISE WARNING USING MESSAGE = 'next_id() fails until this database claims a node id: ' || {claim_command};
END IF;
