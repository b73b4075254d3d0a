AM_CPPFLAGS = -include config.h -I$(top_srcdir)/src $(NCURSES_CFLAGS) $(LIBNL_CFLAGS) \
	$(LIBCAP_CFLAGS) $(INIH_CFLAGS) $(JANSSON_CFLAGS) $(ZSTD_CFLAGS) $(MICROHTTPD_CFLAGS) \
	$(ELFUTILS_CFLAGS)
# As system headers, the generated files are spared the strict warnings.
AM_CPPFLAGS += -isystem generated
AM_CPPFLAGS += -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr

EXTRA_DIST = CONTRIBUTING.md LICENSE NEWS README.md data/report data/systemd debian doc scripts .clang-format .clang-tidy \
	tests/bench tests/compat tests/faults tests/fuzz tests/guest tests/lint tests/mutants tests/package tests/recordings \
	tests/sim tests/soak tests/system
BUILT_SOURCES =
CLEANFILES = generated/*

# Writes the file whose name follows as a list of bytes, so that it can be compiled in.
embed = $(MKDIR_P) generated && sh -c 'od -A n -v -t u1 "$(top_srcdir)/$$0" | \
	sed "s/[0-9][0-9]*/&,/g" >$@.new && mv $@.new $@'

# The library has everything but src/app, so that the unit tests can link it too.
noinst_LIBRARIES = libpmctop.a
libpmctop_a_SOURCES =
libpmctop_LIBS = libpmctop.a $(LIBNL_LIBS) $(LIBCAP_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(ZSTD_LIBS) \
	$(NCURSES_LIBS)

bin_PROGRAMS = pmctop
pmctop_LDADD = $(libpmctop_LIBS) $(MICROHTTPD_LIBS)

include src/util/Makemodule.am
include src/data/Makemodule.am
include src/event/Makemodule.am
include src/metric/Makemodule.am
include src/config/Makemodule.am
include src/system/Makemodule.am
include src/symbol/Makemodule.am
include src/collect/Makemodule.am
include src/collect/task/Makemodule.am
include src/collect/bpf/Makemodule.am
include src/collect/profile/Makemodule.am
include src/collect/quota/Makemodule.am
include src/sampler/Makemodule.am
include src/doctor/Makemodule.am
include src/store/Makemodule.am
include src/model/Makemodule.am
include src/analysis/Makemodule.am
include src/view/Makemodule.am
include src/output/Makemodule.am
include src/tui/Makemodule.am
include src/app/Makemodule.am

desktopdir = $(datadir)/applications
dist_desktop_DATA = data/pmctop.desktop
dist_pkgdata_DATA = data/builtin.ini data/cpus.ini data/programs.ini data/grafana/dashboard.json \
	data/prometheus/rules.yml data/systemd/paranoid.conf
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = data/completion/bash/pmctop
dist_zshcompletion_DATA = data/completion/zsh/_pmctop
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = data/completion/fish/pmctop.fish
doc_DATA = NEWS doc/architecture.md doc/cases.md doc/compare.md doc/configuration.md doc/cost.md doc/counting.md \
	doc/cpus.md doc/dashboard.md doc/events.md doc/format.md doc/install.md doc/names.md doc/output.md doc/peers.md \
	doc/permissions.md doc/profiling.md doc/flame.png doc/prometheus.md doc/reading.md doc/recording.md doc/rewind.png \
	doc/report.png doc/reports.md doc/slowdowns.md doc/start.md doc/testing.md doc/time.md doc/topdown.md doc/usage.md doc/verify.md

if CAN_RUN
man_MANS = generated/pmctop.1 generated/pmctop.ini.5
endif
generated/pmctop.1 generated/pmctop.ini.5: pmctop$(EXEEXT) doc/pmctop.1.in doc/pmctop.ini.5.in scripts/manual-page
	$(AM_V_GEN)$(top_srcdir)/scripts/manual-page ./pmctop$(EXEEXT) $(top_srcdir)/doc/$(@F).in >$@.new && mv $@.new $@

# They are made as they are installed, since the prefix may be given only then.
units = pmctop-exporter.service pmctop-recorder.service
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(systemdunitdir)'
	for unit in $(units); do \
		sed -e 's|[@]bindir@|$(bindir)|' -e '/^[@]sandbox@$$/{r $(top_srcdir)/data/systemd/sandbox.conf' -e 'd;}' \
			$(top_srcdir)/data/systemd/$$unit.in >'$(DESTDIR)$(systemdunitdir)'/$$unit && \
		chmod 644 '$(DESTDIR)$(systemdunitdir)'/$$unit || exit; \
	done
uninstall-local:
	for unit in $(units); do rm -f '$(DESTDIR)$(systemdunitdir)'/$$unit; done

# `make check` runs the unit tests. scripts/test runs those and all others.
LDADD = $(libunwinder_LIBS) $(libpmctop_LIBS) $(CMOCKA_LIBS)
check_PROGRAMS = tests/loads/load tests/loads/probe tests/loads/stacks tests/loads/stall.so tests/loads/stretch \
	tests/sim/sim.so $(unit_tests)
tests_loads_load_SOURCES = tests/loads/load.c src/doctor/loads.c
tests_loads_load_LDADD =
tests_loads_probe_LDADD =
tests_loads_stacks_SOURCES = tests/loads/stacks.c
tests_loads_stacks_CFLAGS = $(AM_CFLAGS) -fomit-frame-pointer
tests_loads_stacks_LDADD = -ldl
tests_loads_stall_so_SOURCES = tests/loads/stall.c
tests_loads_stall_so_CFLAGS = -std=c11 $(WARNING_CFLAGS) -fPIC -U_FORTIFY_SOURCE
tests_loads_stall_so_LDFLAGS = -shared
tests_loads_stall_so_LDADD = -ldl
tests_sim_sim_so_SOURCES = tests/sim/claims.c tests/sim/counting.c tests/sim/driver.c tests/sim/files.c \
	tests/sim/group.c tests/sim/machine.c tests/sim/schedule.c tests/sim/syscalls.c tests/sim/task.c
tests_sim_sim_so_CFLAGS = $(tests_loads_stall_so_CFLAGS) -pthread -fvisibility=hidden
tests_sim_sim_so_LDFLAGS = -shared
tests_sim_sim_so_LDADD = -ldl
TESTS = $(unit_tests)
include tests/unit/Makemodule.am

# tests/fuzz/run builds it, with clang.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests/fuzz/fuzzer.$(OBJEXT): $(BUILT_SOURCES)

# pmctop, with the calls that tests/faults/inject.c wraps. scripts/test builds it under the sanitizers.
EXTRA_PROGRAMS += tests/faults/pmctop
tests_faults_pmctop_SOURCES = $(pmctop_SOURCES) tests/faults/inject.c
tests_faults_pmctop_LDADD = $(pmctop_LDADD)
tests_faults_pmctop_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=open,--wrap=openat,--wrap=syscall \
	`sed -n 's/^WRAP([^,]*, \([^,]*\),.*/-Wl,--wrap=\1/p' $(top_srcdir)/tests/faults/inject.c`

.PHONY: bench soak
bench: pmctop$(EXEEXT) $(pkglibexec_PROGRAMS) tests/loads/load$(EXEEXT) tests/loads/stacks$(EXEEXT) tests/loads/stretch$(EXEEXT)
	$(top_srcdir)/tests/bench/run . $(BENCH)

SOAK_SECONDS = 1800
soak: pmctop$(EXEEXT) tests/loads/load$(EXEEXT) tests/loads/probe$(EXEEXT)
	$(top_srcdir)/tests/soak/run . $(SOAK_SECONDS) $(ENGINES)
