-- The members that give a run of make_run() those Spark properties.
CREATE FUNCTION configured(properties jsonb) RETURNS jsonb LANGUAGE sql AS $$
    INSERT INTO configuration_copies (conf_id, added_by, properties)
    VALUES (md5(properties::text)::uuid, md5('')::uuid, properties)
    ON CONFLICT DO NOTHING;
    SELECT jsonb_build_object('conf_id', md5(properties::text)::uuid);
$$;

-- The members of a run that takes so many minutes on 10 cores.
CREATE FUNCTION lasting(minutes double precision) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('run_ms', round(minutes * 60000), 'wall_clock_ms', round(minutes * 60000),
                          'core_hours', minutes / 6, 'memory_gb_hours', minutes / 1.5);
