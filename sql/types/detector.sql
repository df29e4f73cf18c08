CREATE TYPE sparkimpact.detector AS (
    type text,
    scope text,
    rules text[],
    meaning text,
    fires_when text,
    estimate text,
    what_to_do text,
    fix_effort text,
    needs_whole_run boolean,
    tuned_as text,
    thresholds jsonb,
    threshold_meanings jsonb
);

COMMENT ON TYPE sparkimpact.detector IS 'One kind of problem that sparkimpact looks for.';
COMMENT ON COLUMN sparkimpact.detector.type IS 'Its name, as in finding.type.';
COMMENT ON COLUMN sparkimpact.detector.scope IS
    'What it looks at: a stage, a SQL execution, the application or its configuration.';
COMMENT ON COLUMN sparkimpact.detector.rules IS 'The values of finding.rule that it can give.';
COMMENT ON COLUMN sparkimpact.detector.meaning IS 'What a finding of this type means.';
COMMENT ON COLUMN sparkimpact.detector.fires_when IS 'When it gives one.';
COMMENT ON COLUMN sparkimpact.detector.estimate IS 'How the saving is estimated.';
COMMENT ON COLUMN sparkimpact.detector.what_to_do IS 'The usual remedy.';
COMMENT ON COLUMN sparkimpact.detector.fix_effort IS
    'Whether that is a change of code or of config.';
COMMENT ON COLUMN sparkimpact.detector.needs_whole_run IS
    'Whether it is left out on a log that stops early or has gaps.';
COMMENT ON COLUMN sparkimpact.detector.tuned_as IS
    'The type under which its thresholds are overridden.';
COMMENT ON COLUMN sparkimpact.detector.thresholds IS
    'An object from each of its thresholds to the default.';
COMMENT ON COLUMN sparkimpact.detector.threshold_meanings IS
    'An object from each of its thresholds to what it means, with its unit.';
