apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: notesieve-worker }
spec:
  scaleTargetRef: { kind: StatefulSet, name: notesieve-worker }
  minReplicaCount: 1 # with none, nothing would report the lag
  maxReplicaCount: 12 # the partitions of the notes topic
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 600 } # each change is a rebalance
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(max by (partition) (notesieve_lag))
        threshold: "500" # notes waiting, for each worker
