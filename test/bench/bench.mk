# Times every path against its floor. PARTS picks parts, and LOGS adds zstd logs of your own.

.PHONY: run-bench

run-bench: stage tools
	@$(STAGED) PYTHONPATH=test/cluster /usr/bin/python3 test/bench/bench.py \
		$(if $(LOGS),--logs $(LOGS)) --parts $(PARTS)
