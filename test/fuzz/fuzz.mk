# make fuzz [TARGETS="log text"] [FUZZ_SECONDS=600], and the replay of the corpus as unit tests.

.PHONY: run-fuzz

FUZZ_SECONDS = 60
ALL_TARGETS := $(patsubst test/fuzz/fuzz_%.c,%,$(sort $(wildcard test/fuzz/fuzz_*.c)))
TARGETS = $(ALL_TARGETS)

# A folder of inputs for each target, to which the fuzzers add.
CORPUS = build/corpus/.unpacked
$(CORPUS): test/fuzz/corpus.tar.zst
	@mkdir -p $(@D)
	tar -xf $< -C $(@D) --no-same-owner
	@touch $@

CORPUS_REPLAYS = $(ALL_TARGETS:%=$(BUILD)/test/fuzz/fuzz_%)
UNIT_TESTS += $(call selected,$(CORPUS_REPLAYS))
test-unit run-test: $(call selected,$(CORPUS_REPLAYS))

$(CORPUS_REPLAYS): %: %.o $(BUILD)/test/fuzz/replay.o $(SUPPORT) $(CORE) | $(CORPUS)
	$(LINK_PROGRAM)

ifdef FUZZER
override CFLAGS += -fsanitize=fuzzer-no-link -Wno-unknown-warning-option \
	-Wno-ignored-optimization-argument

$(ALL_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/test/fuzz/%.o $(SUPPORT) $(CORE)
	$(LINK_PROGRAM) -fsanitize=fuzzer

$(BUILD)/fuzz_log: $(BUILD)/test/fuzz/mutate_log.o

run-fuzz: $(TARGETS:%=$(BUILD)/fuzz_%) | $(CORPUS)
	test/fuzz/fuzz.sh $(FUZZ_SECONDS) $^
endif
