-- requires: tables/run_facts views/fleet/price_list functions/fleet/cost_of
CREATE VIEW sparkimpact.run_costs AS
SELECT f.*,
       sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time,
                           f.core_hours, f.memory_gb_hours) AS cost,
       sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time, f.idle_core_hours,
                           f.memory_gb_hours * f.idle_core_hours / nullif(f.core_hours, 0))
           AS idle_cost,
       sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time,
                           f.saving_core_hours, f.saving_gb_hours) AS saving_cost
FROM sparkimpact.run_facts AS f;

-- The columns of run_facts mean the same here.
DO $$
DECLARE
    shared record;
BEGIN
    FOR shared IN SELECT a.attname, pg_catalog.col_description(a.attrelid, a.attnum) AS meaning
                  FROM pg_catalog.pg_attribute AS a
                  WHERE a.attrelid = 'sparkimpact.run_facts'::pg_catalog.regclass AND a.attnum > 0
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN sparkimpact.run_costs.%I IS %L',
                                  shared.attname, shared.meaning);
    END LOOP;
END
$$;

GRANT SELECT ON sparkimpact.run_costs TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.run_costs IS
    'Each run with its main figures, and what it cost by the table prices.';
COMMENT ON COLUMN sparkimpact.run_costs.cost IS 'What its executors cost; NULL with no price.';
COMMENT ON COLUMN sparkimpact.run_costs.idle_cost IS
    'The part of cost for capacity that ran no task.';
COMMENT ON COLUMN sparkimpact.run_costs.saving_cost IS 'What all its fixes would save, in money.';
