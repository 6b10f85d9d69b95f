# Build with: rpmbuild -tb snccl-VERSION.tar.gz
# Where Slurm's packages have other names, as in OpenHPC:
#   --define 'slurm slurm-ohpc' --define 'slurm_devel slurm-devel-ohpc'
%{!?slurm:%global slurm slurm}
%{!?slurm_devel:%global slurm_devel slurm-devel}

# Slurm refuses a plugin that was built for another major.minor. A source RPM needs no header.
%global slurm_number %(sed -n 's/^#define SLURM_VERSION_NUMBER *//p' %{_includedir}/slurm/slurm_version.h 2>/dev/null | grep . || echo 0)
%global slurm_release %(printf %%d.%%02d $((%{slurm_number} >> 16)) $((%{slurm_number} >> 8 & 255)))
%global slurm_next %(printf %%d.%%02d $((%{slurm_number} >> 16)) $(((%{slurm_number} >> 8 & 255) + 1)))

%bcond_without check

Name:           snccl
Version:        0.3.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Slurm plugin that gives GPU jobs the right NCCL network settings
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  scdoc
BuildRequires:  %{slurm_devel}
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libibverbs) >= 1.11
BuildRequires:  pkgconfig(libnl-route-3.0)
%if %{with check}
BuildRequires:  pkgconfig(check) >= 0.13
%endif
Requires:       %{slurm} >= %{slurm_release}
Requires:       %{slurm} < %{slurm_next}
Requires(preun): grep

%description
Before a job step starts, its nodes agree on the InfiniBand or RoCE ports and
the network interface that work for all of them, and each task gets the
matching NCCL variables. The snccl program shows, plans and checks these
settings, and reads job scripts and NCCL's logs.

Installing does not switch the plugin on: see spank_snccl(8).

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install

%check
%if %{with check}
%make_build check
%endif

# With the plugin gone, a "required" line stops srun and drains the node. The line is the admin's,
# and its file may be shared with other hosts, so it is not ours to edit.
%preun
if [ "$1" = 0 ] && [ "${SNCCL_FORCE_REMOVE:-}" != yes ]; then
	lines=$(grep -EHns '^[[:space:]]*required[[:space:]]+([^#[:space:]]*/)?spank_snccl\.so' \
		/etc/slurm/plugstack.conf /etc/slurm/plugstack.conf.d/*.conf \
		/run/slurm/conf/plugstack.conf || true)
	if [ -n "$lines" ]; then
		printf '%%s\n' "snccl: not removed, because Slurm would then run no job on this host:" \
			"$lines" "Delete that line first, or set SNCCL_FORCE_REMOVE=yes." >&2
		exit 1
	fi
fi

%files
%license COPYING
%doc %{_docdir}/%{name}
%{_bindir}/snccl
%{_libdir}/slurm/spank_snccl.so
%{_datadir}/snccl
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/snccl
%{_mandir}/man1/snccl.1*
%{_mandir}/man5/snccl.conf.5*
%{_mandir}/man8/spank_snccl.8*

%changelog
* Sat Jan 02 2027 snccl maintainers <snccl@example.org> - 0.3.0-1
- Add snccl why, snccl survey and --nccl-on-fault=requeue.
- Take a step number only for a script that needs the job's agreement.
- NEWS has the other changes, and the steps to upgrade.

* Tue Dec 29 2026 snccl maintainers <snccl@example.org> - 0.2.0-1
- Test each rail with an RDMA write at launch.
- Choose rails by topology and role.
- Agree for the whole job before its script starts. This takes step number 0.
- Watch a job's links while it runs.
- Add snccl fleet and snccl health.

* Fri Dec 25 2026 snccl maintainers <snccl@example.org> - 0.1.0-1
- First release.
