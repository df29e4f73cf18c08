-- requires: tables/runs tables/job_rules functions/jobs/stable_name functions/jobs/is_generic_name
-- requires: functions/jobs/platform_job functions/jobs/platform_labels
CREATE FUNCTION sparkimpact.identify_run(run sparkimpact.runs, OUT job text, OUT labels jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    longest_job CONSTANT integer := 300;
    properties CONSTANT jsonb := coalesce(run.job_properties, '{}');
    given_labels CONSTANT jsonb := coalesce(run.given_labels, '{}');
    fields jsonb;
    rule record;
    candidate text;
BEGIN
    labels := jsonb_strip_nulls(jsonb_build_object('user', run.spark_user))
              || sparkimpact.platform_labels(properties);
    fields := labels || given_labels || properties || jsonb_build_object(
        'app_name', run.app_name, 'app_id', run.app_id, 'source', run.source);

    -- The weakest rule first, for stronger ones to overwrite.
    FOR rule IN
        SELECT r.job, r.labels, regexp_match(left(fields ->> r.property, 2000), r.pattern) AS groups
        FROM sparkimpact.job_rules AS r
        WHERE left(fields ->> r.property, 2000) ~ r.pattern
        ORDER BY r.priority, length(r.pattern), r.pattern COLLATE "C", r.property COLLATE "C"
    LOOP
        candidate := rule.job;
        FOR i IN 1 .. least(cardinality(rule.groups), 9) LOOP
            candidate := replace(candidate, E'\\' || i, coalesce(rule.groups[i], ''));
        END LOOP;
        job := coalesce(nullif(candidate, ''), job);
        labels := labels || rule.labels;
    END LOOP;

    labels := labels || given_labels;
    job := coalesce(nullif(run.given_job, ''), properties ->> 'spark.sparkimpact.job', job,
                    sparkimpact.platform_job(properties));

    FOREACH candidate IN ARRAY ARRAY[
        run.app_name, properties ->> 'spark.databricks.notebook.path', properties ->> 'main']
    LOOP
        EXIT WHEN job IS NOT NULL;
        candidate := sparkimpact.stable_name(candidate);
        job := CASE WHEN NOT sparkimpact.is_generic_name(candidate) THEN candidate END;
    END LOOP;

    -- With nothing to recognise it by, a run is a job of its own.
    job := coalesce(job, concat_ws(' #', nullif(left(run.app_name, 100), ''),
                                   right(run.run_id::text, 12)));

    -- It has to fit in an index.
    IF length(job) > longest_job THEN
        job := left(job, longest_job - 10) || ' #' || left(md5(job), 8);
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.identify_run FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.identify_run TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.identify_run IS
    'The job and the labels of a run, by the present job_rules.';
