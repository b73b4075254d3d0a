AM_CPPFLAGS = -include config.h -I$(top_srcdir)/src $(NCURSES_CFLAGS) $(LIBNL_CFLAGS) \
	$(INIH_CFLAGS) $(JANSSON_CFLAGS) $(ZSTD_CFLAGS) $(MICROHTTPD_CFLAGS)
# As system headers, the generated files are spared the strict warnings.
AM_CPPFLAGS += -isystem generated
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr

# All that needs no terminal, for the program and for the unit tests.
noinst_LIBRARIES = libpmctop.a
libpmctop_a_SOURCES = \
	src/util/array.c src/util/array.h \
	src/util/buffer.c src/util/buffer.h \
	src/util/clock.c src/util/clock.h \
	src/util/document.c src/util/document.h \
	src/util/error.c src/util/error.h \
	src/util/file.c src/util/file.h \
	src/util/lookup.c src/util/lookup.h \
	src/util/macros.h \
	src/util/map.c src/util/map.h \
	src/util/name.c src/util/name.h \
	src/util/privilege.c src/util/privilege.h \
	src/util/text.c src/util/text.h \
	src/util/unicode.c src/util/unicode.h \
	src/sample/count.c src/sample/count.h \
	src/sample/cpu_mask.c src/sample/cpu_mask.h \
	src/sample/grouping.c src/sample/grouping.h \
	src/sample/row.c src/sample/row.h \
	src/sample/run.c src/sample/run.h \
	src/sample/sample.c src/sample/sample.h \
	src/sample/task.c src/sample/task.h \
	src/sample/unit.c src/sample/unit.h \
	src/sample/usage.h \
	src/sample/worth.c src/sample/worth.h \
	src/event/constraint.c src/event/constraint.h \
	src/event/cores.c src/event/cores.h \
	src/event/encoding.h \
	src/event/event.c src/event/event.h \
	src/event/generic.c src/event/generic.h \
	src/event/perfmon.c src/event/perfmon.h \
	src/event/pfm.c src/event/pfm.h \
	src/event/plan.c src/event/plan.h \
	src/event/pmu.c src/event/pmu.h \
	src/event/preset.c src/event/preset.h \
	src/event/quirks.c src/event/quirks.h \
	src/event/resolve.c src/event/resolve.h \
	src/event/sysfs.c src/event/sysfs.h \
	src/event/vendor.c src/event/vendor.h \
	src/metric/formula.c src/metric/formula.h \
	src/metric/metric.c src/metric/metric.h \
	src/config/config.c src/config/config.h \
	src/config/files.c \
	src/config/ini.c src/config/ini.h \
	src/config/interval.c src/config/interval.h \
	src/config/schema.c src/config/schema.h \
	src/config/when.c src/config/when.h \
	src/proc/cgroups.c src/proc/cgroups.h \
	src/proc/connector.c src/proc/connector.h \
	src/proc/container.c src/proc/container.h \
	src/proc/cpu_load.c src/proc/cpu_load.h \
	src/proc/identity.c src/proc/identity.h \
	src/proc/names.c src/proc/names.h \
	src/proc/orphans.c src/proc/orphans.h \
	src/proc/procfs.c src/proc/procfs.h \
	src/proc/scope.c src/proc/scope.h \
	src/counter/advice.c src/counter/advice.h \
	src/counter/budget.c src/counter/budget.h \
	src/counter/catalog.c src/counter/catalog.h \
	src/counter/collector.h \
	src/counter/diagnosis.c src/counter/diagnosis.h \
	src/counter/engine.c src/counter/engine.h \
	src/counter/environment.c src/counter/environment.h \
	src/counter/family.c src/counter/family.h \
	src/counter/fixes.c src/counter/fixes.h \
	src/counter/ledger.h \
	src/counter/machine.c src/counter/machine.h \
	src/counter/needs.c src/counter/needs.h \
	src/counter/papi.c \
	src/counter/perf.c \
	src/counter/perf_event.c src/counter/perf_event.h \
	src/counter/plausibility.c src/counter/plausibility.h \
	src/counter/process.c src/counter/process.h \
	src/counter/settle.c src/counter/settle.h \
	src/counter/table.c src/counter/table.h \
	src/counter/tally.c \
	src/counter/thread.c src/counter/thread.h \
	src/sampler/mailbox.c src/sampler/mailbox.h \
	src/sampler/sampler.c src/sampler/sampler.h \
	src/sampler/source.c src/sampler/source.h \
	src/store/archive.c src/store/archive.h \
	src/store/decoder.c src/store/decoder.h \
	src/store/encoder.c src/store/encoder.h \
	src/store/excerpt.c src/store/excerpt.h \
	src/store/frame.c src/store/frame.h \
	src/store/journal.c src/store/journal.h \
	src/store/origin.c src/store/origin.h \
	src/store/pack.c \
	src/store/packing.h \
	src/store/reader.c src/store/reader.h \
	src/store/recorded_events.c src/store/recorded_events.h \
	src/store/reel.c src/store/reel.h \
	src/store/tape.c src/store/tape.h \
	src/store/unpack.c \
	src/store/volumes.c src/store/volumes.h \
	src/store/wire.c src/store/wire.h \
	src/model/digest.c src/model/digest.h \
	src/model/filter.c src/model/filter.h \
	src/model/groups.c src/model/groups.h \
	src/model/model.c src/model/model.h \
	src/model/moment.c src/model/moment.h \
	src/model/odometer.c src/model/odometer.h \
	src/model/prune.c src/model/prune.h \
	src/model/query.c src/model/query.h \
	src/model/ring.c src/model/ring.h \
	src/model/series.c src/model/series.h \
	src/model/statistics.c src/model/statistics.h \
	src/model/subject.c src/model/subject.h \
	src/model/suspects.c src/model/suspects.h \
	src/model/symptom.c src/model/symptom.h \
	src/model/timeline.c src/model/timeline.h \
	src/model/totals.c src/model/totals.h \
	src/model/tree.c src/model/tree.h \
	src/model/window.c src/model/window.h \
	src/model/study/contrast.c src/model/study/contrast.h \
	src/model/study/course.c src/model/study/course.h \
	src/model/study/falls.c src/model/study/falls.h \
	src/model/study/spread.c src/model/study/spread.h \
	src/model/study/study.c src/model/study/study.h \
	src/model/study/survey.c src/model/study/survey.h \
	src/column/column.c src/column/column.h \
	src/column/columns.c src/column/columns.h \
	src/column/format.c src/column/format.h \
	src/column/glossary.c src/column/glossary.h \
	src/column/glossary_check.c \
	src/column/layout.c src/column/layout.h \
	src/column/screen.c src/column/screen.h \
	src/column/sparkline.c src/column/sparkline.h \
	src/column/view.c src/column/view.h \
	src/column/view_init.c \
	src/output/csv.c \
	src/output/diff.c \
	src/output/fields.c src/output/fields.h \
	src/output/findings.c \
	src/output/json.c \
	src/output/json_writer.c src/output/json_writer.h \
	src/output/output.c src/output/output.h \
	src/output/page.c src/output/page.h \
	src/output/prometheus.c src/output/prometheus.h \
	src/output/provenance.c \
	src/output/report.c src/output/report.h \
	src/output/table.c
libpmctop_LIBS = libpmctop.a $(LIBNL_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(ZSTD_LIBS)

BUILT_SOURCES = generated/builtin.inc
src/config/files.$(OBJEXT): generated/builtin.inc
generated/builtin.inc: data/builtin.ini
	$(AM_V_GEN)$(MKDIR_P) generated
	$(AM_V_at)od -A n -v -t u1 $(top_srcdir)/data/builtin.ini | sed 's/[0-9][0-9]*/&,/g' >$@.new && mv $@.new $@

if HAVE_BPF
libpmctop_a_SOURCES += \
	src/counter/bpf/bpf.c \
	src/counter/bpf/kernel.c src/counter/bpf/kernel.h \
	src/counter/bpf/publish.c src/counter/bpf/publish.h \
	src/counter/bpf/roster.c src/counter/bpf/roster.h \
	src/counter/bpf/slice.h
libpmctop_LIBS += $(LIBBPF_LIBS)
AM_CPPFLAGS += $(LIBBPF_CFLAGS)
BUILT_SOURCES += $(skeletons)
src/counter/bpf/kernel.$(OBJEXT): $(skeletons)
else
libpmctop_a_SOURCES += src/counter/bpf/absent.c
endif

skeletons = generated/slice.skel.h generated/preemptible.skel.h
CLEANFILES = generated/*
$(skeletons): src/counter/bpf/slice.bpf.c src/counter/bpf/slice.h
	$(AM_V_GEN)$(MKDIR_P) generated
	$(AM_V_at)name=`basename $@ .skel.h` && \
	$(CLANG) -target bpf -O2 -g -Wall -DFOR_$$name -I$(top_srcdir)/src $(LIBBPF_CFLAGS) \
		$(BPF_INCLUDES) -c $(top_srcdir)/src/counter/bpf/slice.bpf.c -o $@.debug.o && \
	$(BPFTOOL) gen object $@.o $@.debug.o && \
	$(BPFTOOL) gen skeleton $@.o name $${name}_bpf >$@.new && mv $@.new $@

bin_PROGRAMS = pmctop
pmctop_LDADD = $(libpmctop_LIBS) $(NCURSES_LIBS) $(MICROHTTPD_LIBS)
pmctop_SOURCES = \
	src/tui/actions.h \
	src/tui/chart.c \
	src/tui/counts.c \
	src/tui/dashboard.c src/tui/dashboard.h \
	src/tui/facts.c \
	src/tui/footer.c \
	src/tui/grid.c \
	src/tui/header.c \
	src/tui/help.c \
	src/tui/keys.c src/tui/keys.h \
	src/tui/menu.c \
	src/tui/meters.c \
	src/tui/mouse.c \
	src/tui/pane.c \
	src/tui/parts.h \
	src/tui/player.c \
	src/tui/prompt.c \
	src/tui/scrubber.c \
	src/tui/selection.c \
	src/tui/sorting.c \
	src/tui/state.h \
	src/tui/terminal.c src/tui/terminal.h \
	src/tui/title.c \
	src/tui/trail.c \
	src/tui/travel.c \
	src/tui/tty.c src/tui/tty.h \
	src/tui/verdict.c \
	src/app/batch.c \
	src/app/command.c src/app/command.h \
	src/app/completion.c src/app/completion.h \
	src/app/doctor.c src/app/doctor.h \
	src/app/exporter.c src/app/exporter.h \
	src/app/feed.c src/app/feed.h \
	src/app/http.c src/app/http.h \
	src/app/info.c src/app/info.h \
	src/app/listener.c src/app/listener.h \
	src/app/listing.c src/app/listing.h \
	src/app/live.c \
	src/app/main.c \
	src/app/message.c src/app/message.h \
	src/app/option_table.c src/app/option_table.h \
	src/app/option_values.c \
	src/app/options.c src/app/options.h \
	src/app/planning.c src/app/planning.h \
	src/app/playback.c src/app/playback.h \
	src/app/recorder.c src/app/recorder.h \
	src/app/recorder_thread.c src/app/recorder_thread.h \
	src/app/remote.c src/app/remote.h \
	src/app/reporting.c src/app/reporting.h \
	src/app/saver.c src/app/saver.h \
	src/app/session.c src/app/session.h \
	src/app/setup.c src/app/setup.h \
	src/app/signals.c src/app/signals.h \
	src/app/sink.c src/app/sink.h \
	src/app/spool.c src/app/spool.h \
	src/app/status.c src/app/status.h \
	src/app/supervisor.c src/app/supervisor.h \
	src/app/tables.c src/app/tables.h \
	src/app/trial.c src/app/trial.h \
	src/app/warnings.c src/app/warnings.h

desktopdir = $(datadir)/applications
dist_desktop_DATA = data/pmctop.desktop
dist_pkgdata_DATA = data/builtin.ini data/grafana/dashboard.json data/prometheus/rules.yml \
	data/systemd/paranoid.conf
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = data/completion/bash/pmctop
dist_zshcompletion_DATA = data/completion/zsh/_pmctop
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = data/completion/fish/pmctop.fish
doc_DATA = doc/architecture.md doc/cases.md doc/configuration.md doc/cost.md doc/counting.md \
	doc/dashboard.md doc/events.md doc/format.md doc/install.md doc/output.md doc/peers.md \
	doc/permissions.md doc/prometheus.md doc/reading.md doc/recording.md doc/rewind.png \
	doc/start.md doc/testing.md doc/usage.md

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
LDADD = $(libpmctop_LIBS) $(CMOCKA_LIBS)
check_PROGRAMS = tests/loads/load tests/loads/probe tests/loads/stall.so tests/loads/stretch $(unit_tests)
tests_loads_load_LDADD =
tests_loads_probe_LDADD =
tests_loads_stall_so_SOURCES = tests/loads/stall.c
tests_loads_stall_so_CFLAGS = -std=c11 $(WARNING_CFLAGS) -fPIC -U_FORTIFY_SOURCE
tests_loads_stall_so_LDFLAGS = -shared
tests_loads_stall_so_LDADD = -ldl
TESTS = $(unit_tests)
if HAVE_CMOCKA
unit_tests = \
	tests/unit/test_column \
	tests/unit/test_corpus \
	tests/unit/test_counter \
	tests/unit/test_event \
	tests/unit/test_formula \
	tests/unit/test_history \
	tests/unit/test_lookup \
	tests/unit/test_model \
	tests/unit/test_odometer \
	tests/unit/test_papi \
	tests/unit/test_plan \
	tests/unit/test_pmu \
	tests/unit/test_proc \
	tests/unit/test_store \
	tests/unit/test_study \
	tests/unit/test_suspects \
	tests/unit/test_tree \
	tests/unit/test_util
endif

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
bench: pmctop$(EXEEXT) tests/loads/load$(EXEEXT) tests/loads/stretch$(EXEEXT)
	$(top_srcdir)/tests/bench/run . $(BENCH)

SOAK_SECONDS = 1800
soak: pmctop$(EXEEXT) tests/loads/load$(EXEEXT) tests/loads/probe$(EXEEXT)
	$(top_srcdir)/tests/soak/run . $(SOAK_SECONDS) $(ENGINES)

EXTRA_DIST = LICENSE README.md data/systemd debian doc scripts .clang-format .clang-tidy \
	src/counter/bpf/slice.bpf.c tests/bench tests/faults tests/fuzz tests/guest tests/mutants tests/package tests/recordings \
	tests/soak tests/system tests/unit/recording.h tests/unit/unit.h
