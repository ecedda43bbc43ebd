-- A tick starts somewhere in its first quarter, unless the one before was half used.
            IF begins_a_tick AND (pg_sequence_last_value({counter}) >= slot - 1 - {sequence_max} / 2) IS NOT TRUE THEN
                slot := slot + (hashint8extended(slot, 0) & ({sequence_max} / 4));
            END IF;
