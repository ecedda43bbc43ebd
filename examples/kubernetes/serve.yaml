# `rimeid serve` at http://ids.default, with node ids leased from the API server. Apply role.yaml
# first, and put in the image that you built from the Dockerfile.
#
# It has no TLS and no login, so keep the Service inside the cluster.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ids
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ids
  namespace: rimeid
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rimeid
subjects:
  - kind: ServiceAccount
    name: ids
    namespace: default
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ids
  namespace: default
spec:
  replicas: 2
  selector:
    matchLabels:
      app: ids
  template:
    metadata:
      labels:
        app: ids
    spec:
      serviceAccountName: ids
      containers:
        - name: rimeid
          image: registry.example.com/rimeid:0.2.0
          env:
            - name: RIMEID_STORE
              value: k8s://rimeid
          ports:
            - name: http
              containerPort: 8080
          # /live ignores the store. A restart during an outage would lose a lease that still works.
          livenessProbe:
            httpGet: { path: /live, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It stops accepting at SIGTERM, so the Service gets time to stop sending first.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: Service
metadata:
  name: ids
  namespace: default
spec:
  selector:
    app: ids
  ports:
    - name: http
      port: 80
      targetPort: http
