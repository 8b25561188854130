apiVersion: apps/v1
kind: Deployment
metadata: { name: notesieve-sink }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: notesieve, app.kubernetes.io/component: sink }
  template:
    metadata:
      labels: { app.kubernetes.io/name: notesieve, app.kubernetes.io/component: sink }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9465" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sink
          image: notesieve:cpu
          args: [sink, --config, /etc/notesieve/notesieve.toml, --metrics-port, "9465"]
          env:
            - { name: NOTESIEVE_SINK_URL, valueFrom: { secretKeyRef: { name: notesieve-sink, key: url } } }
          ports:
            - { name: metrics, containerPort: 9465 }
          startupProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 10, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 10, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 2Gi } # the longest note's entities are held all at once
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/notesieve }
            - { name: kafka, mountPath: /run/secrets/kafka }
      volumes:
        - { name: settings, configMap: { name: notesieve } }
        - { name: kafka, secret: { secretName: notesieve-sink-kafka, defaultMode: 288 } } # 0440
