-- requires: tables/ingest_log
CREATE FUNCTION sparkimpact.is_up_to_date(
    known sparkimpact.ingest_log, bytes bigint, modified_at timestamptz,
    analysis_version integer, labels jsonb, thresholds jsonb)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (known.bytes = bytes AND known.modified_at = modified_at AND NOT known.retry
        AND (known.status = 'pruned' OR known.analysis_version = analysis_version)
        AND (known.status <> 'loaded'
             OR known.thresholds = thresholds AND (labels = '{}' OR known.labels = labels))) IS TRUE;

REVOKE ALL ON FUNCTION sparkimpact.is_up_to_date FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.is_up_to_date IS
    'Internal: whether reading a log again would only repeat what ingest_log says of it.';
