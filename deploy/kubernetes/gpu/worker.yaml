apiVersion: apps/v1
kind: StatefulSet
metadata: { name: notesieve-worker }
spec:
  replicas: 1
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: worker
          image: notesieve:cuda
          env:
            - { name: NOTESIEVE_DEVICE, value: cuda } # fails if the GPU is missing, where auto would crawl on the CPU
            - { name: NOTESIEVE_BATCH_RECORDS, value: "1024" }
            - { name: NOTESIEVE_BATCH_BYTES, value: "2097152" }
          resources:
            requests: { cpu: "7", memory: 6Gi } # the cores that feed the GPU; this many fit a node with 8
            limits: { memory: 8Gi, nvidia.com/gpu: 1 }
