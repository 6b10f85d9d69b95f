EXTRA_DIST += tests/gpu/run $(srcdir)/tests/gpu/*.py
