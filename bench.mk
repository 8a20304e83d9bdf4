# The side-by-side benchmarks, and the soak. `go doc ./bench` explains the variables.
.PHONY: bench soak

BENCH = GOAGENT_BUILD='$(or $(GOAGENT_BUILD),$(abspath $(BUILD)))' \
	BENCH_SUBJECTS='$(SUBJECTS)' BENCH_OPTIONS='$(subst ','\'',$(value OPTIONS))' \
	BENCH_ROUNDS='$(ROUNDS)' BENCH_PEER_ROUNDS='$(PEER_ROUNDS)' BENCH_LENGTH='$(LENGTH)' \
	$(GO) test -p 1 -v -run '^$$' -benchtime 1x -timeout 0

BENCH_WORKLOADS = startup idle scrape locks virtual profile tomcat h2 javac probes events
SOAK_WORKLOADS = classes short live virtual
# $(call bench-pattern,KNOWN) matches the WORKLOADS, or else all that are known.
bench-pattern = $(if $(filter-out $1,$(WORKLOADS)),$(error WORKLOADS takes any of: $1))^($(subst $() ,|,$(strip $(or $(WORKLOADS),$1))))$$

bench: library need-jdk
	@$(BENCH) -bench 'Cost/$(call bench-pattern,$(BENCH_WORKLOADS))' ./bench ./bench/events

soak: library need-jdk
	@$(BENCH) -bench 'Soak/$(call bench-pattern,$(SOAK_WORKLOADS))' ./bench
