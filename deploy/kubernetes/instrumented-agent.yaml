# A Node agent under `a2ascope run`: the demo's travel agent, which calls the one in proxy-sidecar.yaml.
# For your own, install a2ascope in its image, and put `a2ascope run --` before its command.

apiVersion: apps/v1
kind: Deployment
metadata:
  name: travel
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: travel }
  template:
    metadata:
      labels: { app.kubernetes.io/name: travel }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: agent
          image: a2ascope:0.1.0
          args: [run, --name, travel, --capture-route, /prompt, --, node, examples/dist/agents/travel.js]
          env:
            - { name: A2ASCOPE_ENDPOINT, value: "http://a2ascope-ingest:4318" }
            - name: A2ASCOPE_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: ingest-token } }
            - { name: HOST, value: "0.0.0.0" }
            - { name: PORT, value: "8080" }
            - { name: WEATHER_URL, value: "http://weather:8080" }
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe: { tcpSocket: { port: http } }
          livenessProbe: { tcpSocket: { port: http }, initialDelaySeconds: 30 }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # `run` keeps track of its processes here.
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
---
apiVersion: v1
kind: Service
metadata:
  name: travel
spec:
  selector: { app.kubernetes.io/name: travel }
  ports: [{ name: http, port: 8080, targetPort: http }]
