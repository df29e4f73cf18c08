CREATE FUNCTION sparkimpact.platform_labels(properties jsonb)
RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    cluster CONSTANT text := 'spark.databricks.clusterUsageTags.';
    tags jsonb;
BEGIN
    -- Of two values for a label the later stays, so the job's own spark.sparkimpact.* sorts last.
    SELECT jsonb_object_agg(t.label, p.value ORDER BY p.key LIKE 'spark.sparkimpact.%') INTO tags
    FROM jsonb_each_text(properties) AS p,
         LATERAL (SELECT CASE
             WHEN p.key LIKE 'tag.%' THEN substr(p.key, length('tag.') + 1)
             WHEN p.key LIKE 'spark.kubernetes.driver.label.%'
                 THEN substr(p.key, length('spark.kubernetes.driver.label.') + 1)
             WHEN p.key LIKE 'spark.sparkimpact.%'
                 THEN substr(p.key, length('spark.sparkimpact.') + 1)
             WHEN p.key LIKE '%AIRFLOW_CTX_DAG_OWNER' AND p.value <> 'airflow' THEN 'owner'
         END) AS t (label)
    WHERE t.label NOT IN ('job', 'ClusterId', 'Name', 'Vendor', 'DatabricksEnvironment')
      AND t.label NOT LIKE 'sparkoperator.k8s.io/%'
      AND NOT (t.label = 'ClusterName' AND p.value LIKE 'job-%-run-%');

    RETURN coalesce(tags, '{}') || jsonb_strip_nulls(jsonb_build_object(
        'user', properties -> 'user',
        'queue', properties -> 'spark.yarn.queue',
        'namespace', properties -> 'spark.kubernetes.namespace',
        'node_type', properties -> 'spark.databricks.workerNodeTypeId',
        'availability', properties -> (cluster || 'clusterAvailability'),
        'engine', properties -> (cluster || 'runtimeEngine'),
        'workspace', coalesce(properties -> (cluster || 'orgId'),
                              properties -> 'spark.hadoop.trident.workspace.id',
                              properties -> 'trident.workspace.id'),
        'cluster', properties -> 'EMR_CLUSTER_ID'));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.platform_labels FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.platform_labels TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.platform_labels IS
    'The labels that a run''s properties give it: queue, namespace, cluster tags and the like.';
