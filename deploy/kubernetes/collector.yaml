# One collector, with its SQLite store on a volume. It needs the secret that docs/deployment.md makes.

apiVersion: v1
kind: ConfigMap
metadata:
  name: a2ascope
data:
  # Rules, channels and thresholds go here too. An edit takes effect without a restart.
  a2ascope.yaml: |
    public-url: http://127.0.0.1:4318
    max-size: 10GB
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: a2ascope
spec:
  # SQLite needs a disk, not a network file system.
  accessModes: [ReadWriteOnce]
  # Room for max-size, SQLite's log and one backup.
  resources: { requests: { storage: 25Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a2ascope
spec:
  # The store has one writer, so the old pod ends before the new one starts.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: a2ascope }
  template:
    metadata:
      labels: { app.kubernetes.io/name: a2ascope }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: collector
          image: a2ascope:0.1.0
          args: [serve, --config, /etc/a2ascope/a2ascope.yaml]
          env:
            - name: A2ASCOPE_INGEST_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: ingest-token } }
            - name: A2ASCOPE_READ_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: read-token } }
            - name: A2ASCOPE_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: admin-token } }
          ports: [{ name: http, containerPort: 4318 }]
          # An upgrade may migrate the store before it listens.
          startupProbe: { tcpSocket: { port: http }, periodSeconds: 2, failureThreshold: 1800 }
          readinessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
          livenessProbe: { tcpSocket: { port: http }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/a2ascope, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: a2ascope } }
        - { name: data, persistentVolumeClaim: { claimName: a2ascope } }
        - { name: tmp, emptyDir: {} }
---
# The dashboard and the API.
apiVersion: v1
kind: Service
metadata:
  name: a2ascope
spec:
  selector: { app.kubernetes.io/name: a2ascope }
  ports: [{ name: http, port: 4318, targetPort: http }]
---
# What agents send to. scaled.yaml has the same name, so they need no change when you switch.
apiVersion: v1
kind: Service
metadata:
  name: a2ascope-ingest
spec:
  selector: { app.kubernetes.io/name: a2ascope }
  ports: [{ name: http, port: 4318, targetPort: http }]
