here := {place};
IF claim->>'printed' IS DISTINCT FROM '{printed}' THEN
    claim := '{claim}'::jsonb
        || jsonb_build_object('place', here, 'copies_fail', {copies_fail} OR (claim->'copies_fail')::boolean IS TRUE);
ELSIF claim->>'place' <> here AND (claim->'copies_fail')::boolean THEN
    RAISE USING MESSAGE = 'this SQL gave its node id to the database of which this is a copy; print another: '
        || {claim_command};
END IF;
