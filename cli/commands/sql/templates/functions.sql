IF to_regnamespace({schema_text}) IS NULL THEN
    CREATE SCHEMA {schema};
END IF;

-- A slot is a tick and a sequence number in one integer. Three sequences, which no rollback undoes, hand them out:
--   the word     All slots up to it are taken. It only rises, and only under the lock.
--   the gate     The last tick that was taken whole, to be handed out without the lock.
--   the counter  Hands out that tick's slots. Whatever it counts beyond them is thrown away.
IF to_regclass(word) IS NULL THEN
    EXECUTE 'CREATE SEQUENCE ' || word || ' AS bigint MINVALUE 0 MAXVALUE {last_slot}';
END IF;
EXECUTE 'COMMENT ON SEQUENCE ' || word || ' IS ''{shape}''';
EXECUTE 'CREATE OR REPLACE FUNCTION ' || {schema_text} || '.next_id_word() RETURNS regclass LANGUAGE sql IMMUTABLE AS '
    || quote_literal('SELECT ' || quote_literal(word) || '::pg_catalog.regclass');
IF to_regclass({gate}) IS NULL THEN
    CREATE SEQUENCE {schema}.next_id_gate AS bigint MINVALUE 0;
END IF;
IF to_regclass({counter}) IS NULL THEN
    CREATE SEQUENCE {schema}.next_id_counter AS bigint MINVALUE 0;
END IF;

-- The node id's bits, if the claim holds here. A session never changes its database, so this can be
-- immutable, and then it runs only when a session plans next_id().
CREATE OR REPLACE FUNCTION {schema}.next_id_node(claim jsonb) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS {body}
DECLARE
    this_database CONSTANT text := {identity};
    advice CONSTANT text := 'run in it the SQL that this prints: ' || {claim_command} || this_database;
BEGIN
    IF claim->'node' IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'this database has no node id yet; ' || advice;
    ELSIF (claim->>'database' = this_database AND claim->>'place' = {place}) IS NOT TRUE THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'this is a copy of the database that was given the node id ' || (claim->>'node')
                || ', and needs its own; ' || advice,
            HINT = 'If it replaces that database, as after pg_upgrade, add --node ' || (claim->>'node') || '.';
    END IF;
    RETURN (claim->'node_bits')::bigint;
END {body};

-- An ID without its node id, for a call that found the gate's tick over, full or ahead of the clock.
-- Earlier holders of the node id may have used the ticks before first_tick.
CREATE OR REPLACE FUNCTION {schema}.next_id_locked(first_tick bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS {body}
DECLARE
    word CONSTANT regclass := {schema}.next_id_word();
    is_locked boolean; -- Nothing reads it. An assignment is quicker than PERFORM.
    now_us bigint;
    tick bigint;
    gate bigint;
    taken bigint;
    slot bigint;
    begins_a_tick boolean;
    lead_us bigint;
BEGIN
    -- Rolling the block back frees the lock at once, and so does any error within it, so it is never
    -- held until the caller commits. The block is safe to leave after any statement.
    BEGIN
        is_locked := pg_advisory_xact_lock(1919511909, word::oid::int) IS NOT NULL;
        now_us := (date_part('epoch', clock_timestamp()) * 1e6)::bigint - {epoch_us};
        tick := greatest(now_us / {tick_us}, first_tick);
        gate := pg_sequence_last_value({gate});
        taken := coalesce(pg_sequence_last_value(word), nextval(word));
        slot := CASE WHEN gate >= tick AND gate = taken >> {sequence_bits} THEN nextval({counter}) END;

        IF (slot >> {sequence_bits} = gate) IS NOT TRUE THEN
            IF tick >= {ticks} OR taken >= {last_slot} THEN
                RAISE 'the layout''s time field has run out; check the clock';
            END IF;
            slot := greatest(taken + 1, tick << {sequence_bits});
            begins_a_tick := slot & {sequence_max} = 0;
            {spread}
            slot := setval({counter}, slot);
            -- Sessions could have cached slots of this tick, so a counter with a cache is given none.
            -- Nobody can alter the counter from the statement above until this transaction ends.
            IF (pg_sequence_parameters({counter}::regclass)).cache_size = 1 THEN
                taken := setval(word, slot | {sequence_max});
                gate := setval({gate}, slot >> {sequence_bits});
            ELSE
                taken := setval(word, slot);
            END IF;
        END IF;
        RAISE SQLSTATE 'RIME0';
    EXCEPTION WHEN SQLSTATE 'RIME0' THEN
    END;

    -- After a full tick or a small step back of the clock, wait for the slot's tick to begin. After a
    -- larger step, go on ahead of the clock, but open ticks no faster than they pass.
    lead_us := (slot >> {sequence_bits}) * {tick_us} - now_us;
    IF lead_us > 0 THEN
        PERFORM pg_sleep(CASE
            WHEN lead_us <= 100000 + {tick_us} THEN lead_us
            WHEN begins_a_tick THEN {tick_us}
            ELSE 0
        END / 1e6);
    END IF;
    RETURN ((slot >> {sequence_bits}) << {time_shift}) | ((slot & {sequence_max}) << {sequence_shift});
END {body};

-- The gate is read BEFORE the counter. So a slot in the gate's tick was counted after that tick was opened.
--
-- It runs as its owner, so that callers need no right to change the sequences. Setting search_path
-- would be slow, so EVERY name has its schema, and operators are written as their functions.
CREATE OR REPLACE FUNCTION {schema}.next_id() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS {body}
DECLARE
    gate bigint := pg_catalog.pg_sequence_last_value({gate});
    -- If the clock's tick began at gate * tick + epoch. This is quicker than date_part().
    slot bigint := CASE WHEN pg_catalog.timestamptz_eq(
        pg_catalog.date_bin(pg_catalog.make_interval(secs => {tick_us}e-6),
            pg_catalog.clock_timestamp(), pg_catalog.to_timestamp({epoch_us}e-6)),
        pg_catalog.to_timestamp(pg_catalog.float8pl(pg_catalog.float8mul(gate, {tick_us}e-6), {epoch_us}e-6)))
    THEN pg_catalog.nextval({counter}) END;
BEGIN
    RETURN pg_catalog.int8or({schema}.next_id_node({schema}.next_id_claim()), CASE
        WHEN pg_catalog.int8eq(gate, pg_catalog.int8shr(slot, {sequence_bits}))
            AND pg_catalog.int8ge(gate, pg_catalog.jsonb_object_field({schema}.next_id_claim(), 'first_tick')::bigint)
        THEN pg_catalog.int8or(
            pg_catalog.int8shl(gate, {time_shift}),
            pg_catalog.int8shl(pg_catalog.int8and(slot, '{sequence_max}'), {sequence_shift}))
        ELSE {schema}.next_id_locked(pg_catalog.jsonb_object_field({schema}.next_id_claim(), 'first_tick')::bigint)
    END);
END {body};

-- The start of an ID's tick. Days go apart from the rest, since intervals are multiplied as floats.
CREATE OR REPLACE FUNCTION {schema}.id_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS {body}
    SELECT timezone('UTC', timestamp 'epoch'
        + ((id >> {time_shift}) * {tick_us} + {epoch_us}) / 86400000000 * interval '1 day'
        + mod((id >> {time_shift}) * {tick_us} + {epoch_us}, 86400000000) * interval '1 microsecond')
{body};

CREATE OR REPLACE FUNCTION {schema}.id_node(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS {body}
    SELECT {node_of_id}
{body};

-- The lowest ID whose time is not before the given one, or else the highest ID of all.
CREATE OR REPLACE FUNCTION {schema}.first_id(moment timestamptz) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS {body}
DECLARE
    tick numeric := div(extract(epoch FROM moment)::numeric * 1000000 - {epoch_us} + {tick_us} - 1, {tick_us});
BEGIN
    RETURN CASE WHEN tick <= 0 THEN 0 WHEN tick < {ticks} THEN tick::bigint << {time_shift} ELSE {last_id} END;
END {body};
