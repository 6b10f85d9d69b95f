# Alert rules for the output of "snccl fleet --prometheus". On the host that has the cluster's logs,
# let cron write the last day to node_exporter's textfile folder. Exit status 1 only says that a node
# is to blame, and the rename keeps node_exporter from reading half a file:
#
#   cd /var/lib/prometheus/node-exporter || exit
#   journalctl --merge -t snccl -o json --all --since -24h | snccl fleet --prometheus > snccl.new
#   [ $? -le 1 ] && mv snccl.new snccl.prom
groups:
  - name: snccl
    rules:
      - alert: SncclPortHurtsJobs
        expr: snccl_port_jobs_hurt >= 2
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.port }} of {{ $labels.node }} has hurt {{ $value }} jobs"
          description: "Drain the node, and have the port's cable and transceivers checked."
      - alert: SncclNodeHurtsJobs
        expr: snccl_node_jobs_hurt >= 2 unless on (node) snccl_port_jobs_hurt >= 2
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has hurt {{ $value }} jobs"
          description: "snccl fleet names the faults, and snccl health on the node looks for them."
      - alert: SncclSharedFault
        expr: snccl_shared_fault_jobs_hurt{ports!=""} > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.ports }} failed on {{ $labels.nodes }} together"
          description: "Look at the switch that these nodes share."
