# make fuzz [TARGETS="log text"] [SECONDS=600], and the replay of its corpus by make test.

.PHONY: run-fuzz

SECONDS = 60
TARGETS = $(patsubst test/fuzz/fuzz_%.c,%,$(sort $(wildcard test/fuzz/fuzz_*.c)))

ifdef FUZZER
override CFLAGS += -fsanitize=fuzzer-no-link -Wno-unknown-warning-option \
	-Wno-ignored-optimization-argument

$(BUILD)/fuzz_%: $(BUILD)/test/fuzz/fuzz_%.o $(SUPPORT) $(CORE)
	$(LINK_PROGRAM) -fsanitize=fuzzer

$(BUILD)/fuzz_log: $(BUILD)/test/fuzz/mutate_log.o

run-fuzz: $(TARGETS:%=$(BUILD)/fuzz_%)
	test/fuzz/fuzz.sh $(SECONDS) $^
endif
