-- requires: tables/prices
CREATE VIEW sparkimpact.price_list AS
SELECT ARRAY(SELECT ROW(p.*)::sparkimpact.prices FROM sparkimpact.prices AS p) AS prices;

GRANT SELECT ON sparkimpact.price_list TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.price_list IS 'The table prices as one value, to pass to cost_of().';
COMMENT ON COLUMN sparkimpact.price_list.prices IS 'Its rows.';
