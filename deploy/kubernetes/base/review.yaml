apiVersion: apps/v1
kind: Deployment
metadata: { name: notesieve-review }
spec:
  replicas: 1
  strategy: { type: Recreate } # two would report every figure twice
  selector:
    matchLabels: { app.kubernetes.io/component: review }
  template:
    metadata:
      labels: { app.kubernetes.io/component: review }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: review
          image: notesieve
          args: [review, --config, /etc/notesieve/notesieve.toml, --host, 0.0.0.0, --password-file, /run/secrets/review/password]
          ports:
            - { name: http, containerPort: 8080 }
          # It answers only once it has read both topics.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 5, failureThreshold: 120 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 20, timeoutSeconds: 10 }
          readinessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 10 }
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/notesieve }
            - { name: kafka, mountPath: /run/secrets/kafka }
            - { name: tmp, mountPath: /tmp }
            - { name: password, mountPath: /run/secrets/review }
      volumes:
        - { name: settings, configMap: { name: notesieve } }
        - { name: kafka, secret: { secretName: notesieve-review-kafka, defaultMode: 288 } } # 0440
        - { name: tmp, emptyDir: {} }
        - { name: password, secret: { secretName: notesieve-review, defaultMode: 288 } }
---
apiVersion: v1
kind: Service
metadata: { name: notesieve-review }
spec:
  selector: { app.kubernetes.io/component: review }
  ports:
    - { name: http, port: 8080 }
