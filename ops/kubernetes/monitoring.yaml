apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: waybill
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: { app.kubernetes.io/name: waybill }
  podMetricsEndpoints:
    - port: http
      interval: 15s
      relabelings:
        # A pod's name outlives its address, and is the worker's name in Kafka and in the logs.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: instance
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: waybill-console
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: { app.kubernetes.io/name: waybill-console }
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
