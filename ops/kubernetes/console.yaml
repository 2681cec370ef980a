# The console and the API. Put an Ingress that ends TLS before the Service, and its address in waybill.toml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: waybill-console
  labels: { app.kubernetes.io/name: waybill-console }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: waybill-console }
  template:
    metadata:
      labels: { app.kubernetes.io/name: waybill-console }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: waybill
          image: waybill
          args: [serve, --listen, "0.0.0.0:8080", --metrics-listen, "0.0.0.0:9464"]
          env:
            - name: WAYBILL_CONFIG
              value: /etc/waybill/config/waybill.toml
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/waybill/config, readOnly: true }
            - { name: secrets, mountPath: /etc/waybill/secrets, readOnly: true }
      volumes:
        - name: config
          configMap: { name: waybill }
        - name: secrets
          secret: { secretName: waybill }
---
apiVersion: v1
kind: Service
metadata:
  name: waybill-console
  labels: { app.kubernetes.io/name: waybill-console }
spec:
  selector: { app.kubernetes.io/name: waybill-console }
  ports:
    - { name: http, port: 80, targetPort: http }
