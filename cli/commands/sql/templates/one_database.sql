IF this_database <> '{database}' THEN
    RAISE USING MESSAGE = 'this SQL has the node id of another database; run in this one the SQL that this prints: '
        || {this_command} || this_database;
END IF;
