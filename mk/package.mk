# The PGXN archive and the Debian package, both written to build/.

.PHONY: dist run-deb test-packaging

DIST = $(EXTENSION)-$(EXTVERSION)

dist:
	@mkdir -p build
	git archive --format zip --prefix $(DIST)/ --output build/$(DIST).zip HEAD

run-deb:
	@scripts/deb.sh $(EXTVERSION)

test-packaging:
	@MAKEFLAGS= test/packaging/check.sh $(EXTVERSION)
