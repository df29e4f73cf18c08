-- requires: functions/detector_catalog
CREATE VIEW sparkimpact.detectors AS
SELECT * FROM sparkimpact.detector_catalog();

GRANT SELECT ON sparkimpact.detectors TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.detectors IS 'Every kind of problem that sparkimpact looks for.';
COMMENT ON COLUMN sparkimpact.detectors.type IS 'Its name, as in finding.type.';
COMMENT ON COLUMN sparkimpact.detectors.scope IS
    'What it looks at: a stage, a SQL execution, the application or its configuration.';
COMMENT ON COLUMN sparkimpact.detectors.rules IS 'The values of finding.rule that it can give.';
COMMENT ON COLUMN sparkimpact.detectors.meaning IS 'What a finding of this type means.';
COMMENT ON COLUMN sparkimpact.detectors.fires_when IS 'When it gives one.';
COMMENT ON COLUMN sparkimpact.detectors.estimate IS 'How the saving is estimated.';
COMMENT ON COLUMN sparkimpact.detectors.what_to_do IS 'The usual remedy.';
COMMENT ON COLUMN sparkimpact.detectors.fix_effort IS
    'Whether that is a change of code or of config.';
COMMENT ON COLUMN sparkimpact.detectors.needs_whole_run IS
    'Whether it is left out on a log that stops early or has gaps.';
COMMENT ON COLUMN sparkimpact.detectors.tuned_as IS
    'The type under which its thresholds are overridden.';
COMMENT ON COLUMN sparkimpact.detectors.thresholds IS
    'An object from each of its thresholds to the default.';
COMMENT ON COLUMN sparkimpact.detectors.threshold_meanings IS
    'An object from each of its thresholds to what it means, with its unit.';
