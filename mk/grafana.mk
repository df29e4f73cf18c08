# The dashboards' JSON, and its check against Grafana's published types.

.PHONY: dashboards test-grafana-schema

dashboards:
	@python3 deploy/grafana/source/generate.py deploy/grafana/provisioning/dashboards/sparkimpact

test-grafana-schema:
	@test/grafana/check_schema.sh
