{heading}
-- Running it again is safe. It is one statement, so it takes effect whole or not at all.
DO {script}
DECLARE
    callers_path CONSTANT text := pg_catalog.current_setting('search_path');
    is_installed boolean := false;
    -- The layout, and the node id if there is one.
    claim jsonb := '{unclaimed}';
    has_node_id boolean := false;
    this_database text;
    word text := {word};
    word_note text;
    definer regrole;
    item record;
BEGIN
PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
this_database := {identity};

-- Two runs at once take turns. One that keeps its first snapshot would not see what the other did.
IF NOT pg_try_advisory_xact_lock(1919511909, 0) THEN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE serialization_failure USING MESSAGE = 'another script of rimeid is running; try again';
    END IF;
    PERFORM pg_advisory_xact_lock(1919511909, 0);
END IF;

FOR item IN
{installed}
LOOP
    IF item.schema = to_regnamespace({schema_text}) THEN
        IF NOT item.has_this_layout THEN
            RAISE 'this schema has the functions of another layout; use another schema';
        END IF;
        is_installed := true;
        has_node_id := has_node_id OR item.node_bits IS NOT NULL;
        claim := coalesce(item.claim::jsonb, claim);
    ELSIF item.has_this_layout AND item.node_bits = {node_bits} THEN
        RAISE USING MESSAGE = 'the schema ' || item.schema || ' has this node id already, and two would repeat '
            || 'each other''s IDs; call ' || item.schema || '.next_id(), or take another node id';
    END IF;
END LOOP;

-- The sequence `word` has its layout for a comment. If something of yours has that name, it gets another.
word_note := (SELECT obj_description(oid, 'pg_class') FROM pg_class WHERE oid = to_regclass(word) AND relkind = 'S');
IF word_note ~ '-[0-9]+ns-[0-9]+$' THEN
    IF word_note <> '{shape}' THEN
        RAISE 'this schema has the functions of another layout; use another schema';
    END IF;
ELSIF to_regclass({spare_word}) IS NOT NULL OR to_regclass(word) IS NOT NULL AND NOT is_installed THEN
    word := {spare_word};
END IF;

{steps}

-- A function is not copied by logical replication, is not emptied with the tables, and costs a call nothing.
EXECUTE 'CREATE OR REPLACE FUNCTION ' || {schema_text} || '.next_id_claim() RETURNS jsonb '
    || 'LANGUAGE sql IMMUTABLE AS ' || quote_literal('SELECT ' || quote_literal(claim) || '::pg_catalog.jsonb');

-- next_id() runs as its owner, so all that it uses belongs to that role, whoever runs this.
SELECT proowner INTO definer FROM pg_proc WHERE oid = to_regprocedure({schema_text} || '.next_id()');
FOR item IN
    SELECT 'FUNCTION ' || oid::regprocedure AS name FROM pg_proc
    WHERE pronamespace = to_regnamespace({schema_text}) AND proowner <> definer
        AND proname IN ('next_id_claim', 'next_id_node', 'next_id_word', 'next_id_locked')
    UNION ALL
    SELECT 'SEQUENCE ' || oid::regclass FROM pg_class
    WHERE oid IN (to_regclass(word), to_regclass({gate}), to_regclass({counter})) AND relowner <> definer
LOOP
    EXECUTE 'ALTER ' || item.name || ' OWNER TO ' || definer;
END LOOP;

PERFORM set_config('search_path', callers_path, true);
END {script};
