    -- What scripts have installed in this database: a claim, or the first release's next_id() with its node id
    -- inlined. They are read and not called, since anyone may have written them. A dump keeps their text.
    SELECT pronamespace::regnamespace AS schema,
        strpos(prosrc, '"layout": "{shape}"') > 0 OR inlined_bits IS NOT NULL AS has_this_layout,
        coalesce(substring(prosrc FROM '"node_bits": ([0-9]+)'), inlined_bits) AS node_bits,
        substring(prosrc FROM '^SELECT ''(.*)''') AS claim
    FROM pg_proc, substring(prosrc FROM '::bigint - {epoch_us};.*now_us / {tick_us},'
        '.* RETURN ..slot >> {sequence_bits}. << {time_shift}. . ([0-9]+) . ..slot & {sequence_max}. << {sequence_shift}.;') inlined_bits
    WHERE proname = 'next_id_claim' OR proname = 'next_id' AND strpos(prosrc, 'RIME0') > 0
