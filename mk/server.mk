# The uninstalled build, staged for the throw-away servers of scripts/server.sh.

.PHONY: stage run-demo psql stop

STAGE = $(CURDIR)/build/stage
# Prefix for a command that starts servers, in a rule that depends on "stage".
STAGED = SPARKIMPACT_STAGE='$(STAGE)'

stage: all
	@rm -rf '$(STAGE)'
	@$(MAKE) -s install DESTDIR='$(STAGE)'

run-demo: stage
	@$(STAGED) scripts/demo.sh "$$DEMO_LOGS"

psql: stage
	@$(STAGED) scripts/server.sh reload
	@scripts/server.sh psql

stop:
	@for link in build/servers/*; do \
		test ! -L "$$link" || scripts/server.sh -n "$${link##*/}" stop; \
	done

# The links to running servers live in build/.
clean: stop
