CREATE TYPE sparkimpact.attribution AS (
    owner text,
    call_site text
);

COMMENT ON TYPE sparkimpact.attribution IS 'Whom a call stack is charged to.';
COMMENT ON COLUMN sparkimpact.attribution.owner IS
    'The owner of its innermost owned frame; NULL if it has none.';
COMMENT ON COLUMN sparkimpact.attribution.call_site IS
    'That frame, or else the innermost that is not shared.';
