# A StatefulSet, though there is no state: a pod keeps its name, and so its transactional id, across restarts.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: notesieve-worker }
spec:
  serviceName: notesieve-worker
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35 # more than shutdown_timeout
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: notesieve
          args: [worker, --config, /etc/notesieve/notesieve.toml]
          env:
            - { name: NOTESIEVE_WORKER_ID, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: NOTESIEVE_THREADS, valueFrom: { resourceFieldRef: { resource: requests.cpu } } }
          ports:
            - { name: metrics, containerPort: 9464 }
          startupProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 10, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 10, timeoutSeconds: 5 }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 2Gi } # a swap holds two bundles for a moment
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/notesieve }
            - { name: kafka, mountPath: /run/secrets/kafka }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: settings, configMap: { name: notesieve } }
        - { name: kafka, secret: { secretName: notesieve-worker-kafka, defaultMode: 288 } } # 0440
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: notesieve-worker }
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a worker in trouble must still be scraped
  selector: { app.kubernetes.io/component: worker }
  ports:
    - { name: metrics, port: 9464 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: notesieve-worker }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
