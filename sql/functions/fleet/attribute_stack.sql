-- requires: tables/owner_rules types/attribution
CREATE FUNCTION sparkimpact.attribute_stack(rules sparkimpact.owner_rules[], frames text[])
RETURNS sparkimpact.attribution
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
AS 'MODULE_PATHNAME', 'sparkimpact_attribute_stack';

REVOKE ALL ON FUNCTION sparkimpact.attribute_stack FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.attribute_stack TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.attribute_stack IS
    'Walks the frames outward, past shared and unknown code, to the first that has an owner.';
