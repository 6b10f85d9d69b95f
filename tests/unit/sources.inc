tests_unit_run_SOURCES += \
	tests/unit/agent_help.c tests/unit/agent_help.h \
	tests/unit/agent_need.c \
	tests/unit/agent_result.c \
	tests/unit/agent_setup.c \
	tests/unit/agreement_properties.c \
	tests/unit/blamed_nodes.c \
	tests/unit/check_blame.c \
	tests/unit/check_local.c \
	tests/unit/check_parts.c \
	tests/unit/cluster.c tests/unit/cluster.h \
	tests/unit/cluster_launch.c \
	tests/unit/cluster_wire.c \
	tests/unit/culprit.c \
	tests/unit/finding.c \
	tests/unit/fleet.c \
	tests/unit/full_size.c \
	tests/unit/handshake.c \
	tests/unit/health.c \
	tests/unit/host.c \
	tests/unit/host_read.c \
	tests/unit/index.c \
	tests/unit/interfaces.c \
	tests/unit/inventory.c \
	tests/unit/job_agreement.c \
	tests/unit/laggards.c \
	tests/unit/launch.c \
	tests/unit/lines.c \
	tests/unit/link.c \
	tests/unit/lint.c \
	tests/unit/logs.c tests/unit/logs.h \
	tests/unit/logs_causes.c \
	tests/unit/logs_jobs.c \
	tests/unit/logs_torn.c \
	tests/unit/main.c \
	tests/unit/manual.c \
	tests/unit/nccl_conf.c \
	tests/unit/nccl_usage.c \
	tests/unit/network.c \
	tests/unit/plan.c \
	tests/unit/policy_file.c \
	tests/unit/policy_help.c tests/unit/policy_help.h \
	tests/unit/policy_keys.c \
	tests/unit/policy_layers.c \
	tests/unit/policy_profiles.c \
	tests/unit/probe.c \
	tests/unit/process.c \
	tests/unit/profile_recipes.c \
	tests/unit/proto.c \
	tests/unit/rails.c \
	tests/unit/rails_given.c \
	tests/unit/rails_proven.c \
	tests/unit/rails_roce.c \
	tests/unit/report.c \
	tests/unit/report_read.c \
	tests/unit/requeue.c \
	tests/unit/roles.c \
	tests/unit/roster.c \
	tests/unit/siblings.c \
	tests/unit/sink.c \
	tests/unit/spawn.c \
	tests/unit/standout.c \
	tests/unit/step.c \
	tests/unit/step_settings.c \
	tests/unit/story.c \
	tests/unit/survey.c \
	tests/unit/test.h \
	tests/unit/tree.c tests/unit/tree.h \
	tests/unit/user_lines.c \
	tests/unit/util.c \
	tests/unit/variable.c \
	tests/unit/watch.c \
	tests/unit/why.c \
	tests/unit/winner.c
