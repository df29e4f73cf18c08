CREATE FUNCTION sparkimpact.labelled_owner(labels jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(labels ->> 'owner', labels ->> 'team', labels ->> 'Owner', labels ->> 'Team');

REVOKE ALL ON FUNCTION sparkimpact.labelled_owner FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.labelled_owner TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.labelled_owner IS
    'The owner that the labels of a run name; NULL if they name none.';
