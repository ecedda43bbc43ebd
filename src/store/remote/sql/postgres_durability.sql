-- A row for each way in which the server can lose a write that it has acknowledged, or that cannot be
-- checked: its grade, and a clause. Every role may read all of this, and none of it waits for a lock on
-- the table.
WITH server AS (
    SELECT lower(current_setting('synchronous_standby_names')) AS awaited,
        -- Neon commits to a quorum of its own servers. The local disk is a cache, and no replica is promoted.
        coalesce(current_setting('neon.timeline_id', true), '') <> '' AS is_neon,
        -- Cloud SQL, RDS and Azure fail over to a synchronous copy, and not to a read replica.
        coalesce(current_setting('cloudsql.iam_authentication', true), current_setting('rds.extensions', true),
            current_setting('azure.extensions', true)) IS NOT NULL AS is_managed
), records AS (
    SELECT relpersistence, relkind
    FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE nspname = 'public' AND relname = 'rimeid_records'
), standbys AS (
    -- sync_state is hidden from a plain role, so this goes by the names. A logical subscriber is
    -- connected to a database, and neither it nor a backup is what a failover promotes.
    SELECT count(*) AS connected,
        count(*) FILTER (WHERE awaited <> '' AND (strpos(awaited, '*') > 0
            OR strpos(awaited, lower(r.application_name)) > 0)) AS named
    FROM server, pg_catalog.pg_stat_replication r JOIN pg_catalog.pg_stat_activity a USING (pid)
    WHERE NOT is_neon AND a.datid IS NULL AND r.application_name NOT IN
        ('pg_basebackup', 'pg_receivewal', 'barman_receive_wal', 'barman_streaming_backup')
), findings (is_found, grade, clause) AS (
    SELECT current_setting('fsync') = 'off' AND NOT is_neon, 'at risk',
        'fsync is off, so a crash of the machine loses commits'
    FROM server
    UNION ALL SELECT current_setting('zero_damaged_pages') = 'on', 'at risk',
        'zero_damaged_pages is on, so damaged records vanish without an error'
    UNION ALL SELECT relpersistence = 'u', 'at risk',
        'rimeid_records is UNLOGGED, so a crash empties it (run ALTER TABLE public.rimeid_records SET LOGGED)'
    FROM records
    UNION ALL SELECT connected > 0 AND named = 0 AND NOT is_managed, 'at risk',
        'every standby is asynchronous, so a failover can lose commits (name one in synchronous_standby_names)'
    FROM server, standbys
    UNION ALL SELECT connected > 0 AND named = 0 AND is_managed, 'unknown',
        'the provider''s failover cannot be seen from here, and promoting a read replica by hand can lose commits'
    FROM server, standbys
    UNION ALL SELECT named > 0 AND connected >
            coalesce(substring(awaited FROM '^ *(?:any|first)? *([0-9]+) *[(]')::numeric, 1), 'unknown',
        'a commit waits for only some of the ' || connected ||
        ' standbys, and the server cannot tell which of them a failover would promote'
    FROM server, standbys
    UNION ALL SELECT awaited = '' AND NOT is_neon AND EXISTS (SELECT FROM pg_catalog.pg_replication_slots
            WHERE slot_type = 'physical' AND NOT active), 'unknown',
        'an idle replication slot may belong to an asynchronous standby'
    FROM server
    UNION ALL SELECT current_setting('full_page_writes') = 'off' AND NOT is_neon, 'unknown',
        'full_page_writes is off, which is safe only on storage that never tears a page'
    FROM server
    UNION ALL SELECT current_setting('data_sync_retry') = 'on', 'unknown',
        'data_sync_retry is on, which is safe only if the kernel keeps data that it failed to write'
    UNION ALL SELECT relkind <> 'r', 'unknown',
        'rimeid_records is not a plain table, so what holds its rows was not checked'
    FROM records
    UNION ALL SELECT pg_is_in_recovery(), 'unknown',
        'the server is a standby, which does not show the settings of its primary'
)
SELECT grade, clause FROM findings WHERE is_found
