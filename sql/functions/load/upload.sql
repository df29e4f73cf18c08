-- What deploy/load_from_client.sql is made of. Paths are bytea, as a file's name need not be text.
CREATE FUNCTION sparkimpact.begin_upload(listing bytea, labels jsonb)
RETURNS TABLE (path bytea, bytes bigint, modified_at timestamptz, in_progress boolean,
               suspect boolean, parts bytea[])
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE
AS 'MODULE_PATHNAME', 'sparkimpact_begin_upload';

CREATE FUNCTION sparkimpact.announce_upload(
    path bytea, bytes bigint, modified_at timestamptz, in_progress boolean, labels jsonb)
RETURNS void
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE
AS 'MODULE_PATHNAME', 'sparkimpact_announce_upload';

CREATE FUNCTION sparkimpact.upload_log(
    path bytea, bytes bigint, modified_at timestamptz, in_progress boolean, labels jsonb,
    parts bytea[], objects oid[])
RETURNS void
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE
AS 'MODULE_PATHNAME', 'sparkimpact_upload_log';

CREATE FUNCTION sparkimpact.finish_upload(directory bytea, started_at timestamptz)
RETURNS void
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE
AS 'MODULE_PATHNAME', 'sparkimpact_finish_upload';

REVOKE ALL ON FUNCTION sparkimpact.begin_upload, sparkimpact.announce_upload,
    sparkimpact.upload_log, sparkimpact.finish_upload FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.begin_upload, sparkimpact.announce_upload,
    sparkimpact.upload_log, sparkimpact.finish_upload TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.begin_upload IS
    'Internal: begins a pass over a directory that a client has listed, and returns the logs to send.';
COMMENT ON FUNCTION sparkimpact.announce_upload IS
    'Internal: marks a suspect log as being read, so that another crash is put down to it.';
COMMENT ON FUNCTION sparkimpact.upload_log IS
    'Internal: loads a log from a large object per part, 0 for one that the client could not read.';
COMMENT ON FUNCTION sparkimpact.finish_upload IS
    'Internal: ends the pass, and reports its failures and a summary.';
