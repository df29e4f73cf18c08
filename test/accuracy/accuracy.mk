# Expected savings and what-if predictions, against what real reruns measured.

.PHONY: accuracy

accuracy: stage
	@$(STAGED) scripts/server.sh run /usr/bin/python3 test/accuracy/accuracy.py
