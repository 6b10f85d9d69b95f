#!/bin/sh
# Drains this node while one of its rails is sick, and resumes it after ten good minutes.
# Slurm passes no arguments to these programs, so copy this script and name it in slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/slurm-health.sh
#   HealthCheckInterval=300
#   Epilog=/etc/slurm/slurm-health.sh
#
# The Epilog keeps a node from the very next job. There, the exit status is always 0, as Slurm
# would otherwise drain the node itself. Only the periodic check resumes a drained node.
#
# slurmd sets no PATH. Add the folders of snccl, sinfo and scontrol if they are elsewhere.
PATH=/usr/local/bin:/usr/bin:/bin exec snccl health --drain --settle=600
