# An agent with no a2ascope code, behind the proxy: the demo's weather agent, with its tool.
# For your own, in any language, replace `containers`. It needs Kubernetes 1.29 or later.

apiVersion: apps/v1
kind: Deployment
metadata:
  name: weather
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: weather }
  template:
    metadata:
      labels: { app.kubernetes.io/name: weather }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # As a sidecar, it starts before the agent and ends after it.
        - name: proxy
          restartPolicy: Always
          image: a2ascope:0.1.0
          args: [proxy, --name, weather, --port, "8000", --target, "http://127.0.0.1:8080", --keep-card]
          env:
            - { name: A2ASCOPE_ENDPOINT, value: "http://a2ascope-ingest:4318" }
            - name: A2ASCOPE_TOKEN
              valueFrom: { secretKeyRef: { name: a2ascope, key: ingest-token } }
          ports: [{ name: proxy, containerPort: 8000 }]
          # An HTTP probe would pass through to the agent, and be recorded.
          startupProbe: { tcpSocket: { port: proxy }, periodSeconds: 1, failureThreshold: 60 }
          livenessProbe: { tcpSocket: { port: proxy } }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: agent
          image: a2ascope:0.1.0
          command: [tini, -s, --, node, examples/dist/agents/weather.js]
          env:
            - { name: HOST, value: "0.0.0.0" }
            - { name: PORT, value: "8080" }
            # The card names the Service, which leads to the proxy. Where yours cannot, leave out --keep-card.
            - { name: PUBLIC_URL, value: "http://weather:8080" }
            - { name: FORECAST_URL, value: "http://127.0.0.1:8081" }
          ports: [{ name: agent, containerPort: 8080 }]
          readinessProbe: { tcpSocket: { port: agent } }
          livenessProbe: { tcpSocket: { port: agent }, initialDelaySeconds: 30 }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext: *restricted
        - name: forecast
          image: a2ascope:0.1.0
          command: [tini, -s, --, node, examples/dist/tools/forecast.js]
          env:
            - { name: HOST, value: "0.0.0.0" }
            - { name: PORT, value: "8081" }
          ports: [{ name: forecast, containerPort: 8081 }]
          readinessProbe: { tcpSocket: { port: forecast } }
          livenessProbe: { tcpSocket: { port: forecast }, initialDelaySeconds: 30 }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext: *restricted
---
apiVersion: v1
kind: Service
metadata:
  name: weather
spec:
  selector: { app.kubernetes.io/name: weather }
  ports: [{ name: http, port: 8080, targetPort: proxy }]
