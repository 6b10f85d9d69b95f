EXTRA_DIST += dev setup.cfg .clang-format .clang-tidy .ci/install-conda .ci/install-packages \
	.ci/run tests/conftest.py tests/install/old-glibc \
	$(srcdir)/tests/cluster/*.py $(srcdir)/tests/cluster/*.c \
	$(srcdir)/tests/cluster/rig/*.py $(srcdir)/tests/cluster/rig/*.[ch] \
	$(srcdir)/tests/differential/*.py $(srcdir)/tests/install/*.py $(srcdir)/tests/lint/*.py \
	$(srcdir)/tests/pyxis/*.py
