# Needs the ConfigMap and the Secret that README.md creates, and a PostgreSQL of yours.
# Change the image, and the host names mcp.example.com and widgets.example.com.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: maitre
spec:
  replicas: 2
  selector:
    matchLabels: {app: maitre}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: maitre}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50 # limits.drain, then the call log's last write
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: maitre}
      containers:
        - name: maitre
          image: registry.example.com/maitre:1
          args: [serve, --http, "0.0.0.0:8080", --console, --sandbox-http, "8082", --sandbox-url, "https://widgets.example.com"]
          ports:
            - {name: http, containerPort: 8080}
            - {name: replicas, containerPort: 8081}
            - {name: sandbox, containerPort: 8082}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: PUBLIC_URL, value: "https://mcp.example.com"}
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: maitre, key: DATABASE_URL}
            - name: MAITRE_LOGIN_KEY
              valueFrom:
                secretKeyRef: {name: maitre, key: MAITRE_LOGIN_KEY}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi} # shared with the servers that it starts
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/maitre, readOnly: true}
            - {name: data, mountPath: /var/lib/maitre}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: maitre}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: maitre
spec:
  selector: {app: maitre}
  ports:
    - {name: http, port: 80, targetPort: http}
    - {name: sandbox, port: 8082, targetPort: sandbox}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: maitre
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: maitre}
---
# Give your controller the settings of nginx.conf: no buffering, long reads, large bodies.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: maitre
spec:
  tls:
    - {hosts: [mcp.example.com, widgets.example.com], secretName: maitre-tls}
  rules:
    - host: mcp.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: maitre, port: {name: http}}
    - host: widgets.example.com # the console's widgets run at an origin of their own
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: maitre, port: {name: sandbox}}
