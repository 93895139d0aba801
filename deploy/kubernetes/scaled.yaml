# In place of collector.yaml: one full collector and two ingest collectors, on a ClickHouse that you run.
# It needs the two secrets that docs/deployment.md makes.

apiVersion: v1
kind: ConfigMap
metadata:
  name: a2ascope
data:
  # Rules, channels and thresholds go here too. Only an edit of ClickHouse's keys needs a restart.
  a2ascope.yaml: |
    public-url: http://127.0.0.1:4318
    max-size: 100GB
    clickhouse: http://clickhouse:8123
    clickhouse-user: a2ascope
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a2ascope
spec:
  # During an update, the new pod stands by until the old one has ended.
  replicas: 1
  strategy: { type: RollingUpdate }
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
            - name: A2ASCOPE_CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: a2ascope-clickhouse, key: password } }
          ports: [{ name: http, containerPort: 4318 }]
          startupProbe: { tcpSocket: { port: http }, periodSeconds: 2, failureThreshold: 60 }
          # Not /healthz: while ClickHouse is down, the dashboard should be there to say so.
          readinessProbe: { tcpSocket: { port: http }, timeoutSeconds: 5 }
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
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a2ascope-ingest
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: a2ascope-ingest }
  template:
    metadata:
      labels: { app.kubernetes.io/name: a2ascope-ingest }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: collector
          image: a2ascope:0.1.0
          args: [serve, --role, ingest, --config, /etc/a2ascope/a2ascope.yaml]
          env:
            - name: A2ASCOPE_INGEST_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: ingest-token } }
            - name: A2ASCOPE_READ_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: read-token } }
            - name: A2ASCOPE_CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: a2ascope-clickhouse, key: password } }
          ports: [{ name: http, containerPort: 4318 }]
          startupProbe: { tcpSocket: { port: http }, periodSeconds: 2, failureThreshold: 60 }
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
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: a2ascope } }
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
# What agents send to.
apiVersion: v1
kind: Service
metadata:
  name: a2ascope-ingest
spec:
  selector: { app.kubernetes.io/name: a2ascope-ingest }
  ports: [{ name: http, port: 4318, targetPort: http }]
