-- requires: types/detector
CREATE FUNCTION sparkimpact.detector_catalog()
RETURNS SETOF sparkimpact.detector
LANGUAGE C STABLE PARALLEL SAFE ROWS 40
AS 'MODULE_PATHNAME', 'sparkimpact_detector_catalog';

REVOKE ALL ON FUNCTION sparkimpact.detector_catalog() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.detector_catalog() TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.detector_catalog() IS 'The rows of the view detectors.';
