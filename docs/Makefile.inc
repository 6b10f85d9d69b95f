# The pages keep their folder, so that the links between them and the README hold. They also
# link to the licence, NEWS and the sources of the man pages, which read as plain text.
dist_doc_DATA = $(srcdir)/*.md COPYING NEWS
pagesdir = $(docdir)/docs
dist_pages_DATA = $(srcdir)/docs/*.md $(srcdir)/docs/*.scd
machinesdir = $(pagesdir)/machines
dist_machines_DATA = $(srcdir)/docs/machines/*.json

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = conf/completions/snccl

manuals = docs/snccl.1 docs/snccl.conf.5 docs/spank_snccl.8
if HAVE_SCDOC
man_MANS = $(manuals)
endif
CLEANFILES += $(manuals)

# The first line asks man for tbl. The paths go in after scdoc, to which an underscore is markup.
make_manual = $(MKDIR_P) docs && \
	{ printf '\047\\" t\n' && $(SCDOC) < $(srcdir)/$@.scd; } > $@.new && \
	sed -e 's|SYSCONFDIR|$(sysconfdir)|g' -e 's|DATADIR|$(datadir)|g' \
		-e 's|DOCDIR|$(pagesdir)|g' -e 's|BINDIR|$(bindir)|g' \
		-e 's|PLUGINDIR|$(slurmplugindir)|g' -e 's|SLURMRELEASE|$(SLURM_RELEASE)|g' \
		$@.new > $@ && rm $@.new

docs/snccl.1: docs/snccl.1.scd Makefile
	$(AM_V_GEN)$(make_manual)
docs/snccl.conf.5: docs/snccl.conf.5.scd Makefile
	$(AM_V_GEN)$(make_manual)
docs/spank_snccl.8: docs/spank_snccl.8.scd Makefile
	$(AM_V_GEN)$(make_manual)

# Packages, and their tests
EXTRA_DIST += snccl.spec debian/changelog debian/control debian/copyright debian/rules \
	debian/snccl.prerm debian/source/format debian/source/options \
	tests/release/in-debian tests/release/inside tests/release/run \
	$(srcdir)/tests/release/*.py
