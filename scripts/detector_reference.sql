-- Prints docs/detectors.md from the view sparkimpact.detectors. Run it with "make docs".
\set QUIET on
\pset format unaligned
\pset tuples_only on

SELECT $$# Detectors

This page is generated from the view `sparkimpact.detectors` by `make docs`.
[Functions](functions.md#thresholds) tells how to override a threshold.

| Type | Scope | Fix in | Meaning |
|---|---|---|---|$$;

SELECT format('| [`%s`](#%s) | %s | %s | %s |', type, lower(type), scope, fix_effort,
              replace(substring(meaning FROM '^.*?(?:\.(?= )|$)'), '|', '\|'))
FROM sparkimpact.detectors
ORDER BY type COLLATE "C";

SELECT E'\n' || concat_ws(E'\n\n',
    '## ' || d.type,
    d.meaning,
    '**When it fires.** ' || d.fires_when,
    '**Estimate.** ' || d.estimate,
    '**What to do.** ' || d.what_to_do,
    CASE WHEN d.rules <> '{}' THEN 'Rules: `' || array_to_string(d.rules, '`, `') || '`.' END,
    CASE WHEN d.needs_whole_run THEN 'It is not run on a log that stops early or has gaps.' END,
    CASE WHEN d.tuned_as <> d.type THEN format('Its thresholds are overridden as `%s`.', d.tuned_as) END,
    (SELECT E'| Threshold | Default | Meaning |\n|---|---|---|\n' || string_agg(
                format('| `%s` | %s | %s |', t.key, t.value,
                       replace(d.threshold_meanings ->> t.key, '|', '\|')),
                E'\n' ORDER BY t.key COLLATE "C")
     FROM jsonb_each(d.thresholds) AS t))
FROM sparkimpact.detectors AS d
ORDER BY d.type COLLATE "C";
