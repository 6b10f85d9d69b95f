profilesdir = $(pkgdatadir)/profiles
dist_profiles_DATA = \
	conf/profiles/ainic.conf \
	conf/profiles/apptainer.conf \
	conf/profiles/auto.conf \
	conf/profiles/debug.conf \
	conf/profiles/ecmp.conf \
	conf/profiles/efa.conf \
	conf/profiles/gcp-fastsocket.conf \
	conf/profiles/gcp-tcpx.conf \
	conf/profiles/gid-index.conf \
	conf/profiles/ib.conf \
	conf/profiles/long-run.conf \
	conf/profiles/nvshmem.conf \
	conf/profiles/ompi.conf \
	conf/profiles/roce-dscp24.conf \
	conf/profiles/roce-dscp26.conf \
	conf/profiles/roce.conf \
	conf/profiles/sharp.conf \
	conf/profiles/slingshot-gdr.conf \
	conf/profiles/slingshot.conf \
	conf/profiles/spectrum-x.conf \
	conf/profiles/tcp.conf \
	conf/profiles/torch.conf \
	conf/profiles/ucx.conf

# Examples only: installing never touches the live configuration.
samplesdir = $(docdir)/examples
dist_samples_DATA = \
	conf/plugstack.conf \
	conf/snccl.conf \
	conf/examples/nhc.conf \
	conf/examples/prometheus-alerts.yml
dist_samples_SCRIPTS = conf/examples/slurm-health.sh

examplesdir = $(pkgdatadir)/examples
dist_examples_DATA = \
	conf/examples/ib-two-models.json \
	conf/examples/roce-healthy.json \
	conf/examples/roce-rail-down.json
