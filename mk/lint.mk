# Linters and formatters. FILES="a.c b.py" narrows either to those files.

.PHONY: run-lint format

run-lint: $(if $(FILES),,all)
	@MAKEFLAGS= LINT_CC='$(CC)' LINT_FLAGS='$(subst ','\'',$(CFLAGS) $(CPPFLAGS) -Itest)' \
		scripts/lint.sh $(FILES)

format:
	@scripts/lint.sh --format $(FILES)
