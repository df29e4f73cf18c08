-- requires: tables/run_facts views/call_stacks
CREATE TYPE sparkimpact.run_digest AS (
    facts sparkimpact.run_facts,
    site_stacks sparkimpact.call_stacks[]
);

COMMENT ON TYPE sparkimpact.run_digest IS 'What is stored of a run for the fleet views.';
COMMENT ON COLUMN sparkimpact.run_digest.facts IS 'Its row of run_facts.';
COMMENT ON COLUMN sparkimpact.run_digest.site_stacks IS
    'The call stacks that the site_ids of that row refer to.';
