-- requires: functions/jobs/stable_name
CREATE FUNCTION sparkimpact.platform_job(properties jsonb)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    cluster CONSTANT text := 'spark.databricks.clusterUsageTags.';
    pod CONSTANT text := 'spark.kubernetes.driver.label.sparkoperator.k8s.io/';
    workspace CONSTANT text := coalesce(properties ->> (cluster || 'orgId') || '/', '');
    namespace CONSTANT text := coalesce(properties ->> 'spark.kubernetes.namespace' || '/', '');
    airflow_task text;
BEGIN
    -- Sites pass these under several prefixes.
    IF properties::text ILIKE '%airflow%' THEN
        SELECT min(p.value) FILTER (WHERE p.key ~* 'airflow.*dag[_.]?id$')
               || coalesce('.' || min(p.value) FILTER (WHERE p.key ~* 'airflow.*task[_.]?id$'), '')
        INTO airflow_task
        FROM jsonb_each_text(properties) AS p;
    END IF;

    -- The orchestrator comes first: what it submits gets a new platform id each time.
    RETURN coalesce(
        properties ->> 'spark.openlineage.parentJobName',
        airflow_task,
        'databricks/' || workspace || coalesce(
            properties ->> 'tag.JobId',
            substring(properties ->> (cluster || 'clusterName') FROM '^job-([0-9]+)-run-'),
            properties ->> 'spark.databricks.job.id'),
        properties ->> 'spark.glue.JOB_NAME',
        namespace || (properties ->> (pod || 'scheduled-app-name')),
        namespace || nullif(sparkimpact.stable_name(properties ->> (pod || 'app-name')), ''),
        properties ->> 'spark.synapse.context.notebookname',
        properties ->> 'spark.synapse.context.activityname',
        properties ->> 'spark.hadoop.trident.artifact.name',
        properties ->> 'trident.artifact.name');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.platform_job FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.platform_job TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.platform_job IS
    'The job as Airflow, Databricks, Glue, Kubernetes, Synapse or Fabric knows it; NULL if none does.';
