apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: waybill
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: waybill }
  minReplicaCount: 2
  # KEDA also stops at the input's partition count.
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Lag is near zero whenever workers keep up, however busy they are, so shrink slowly.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - { type: Pods, value: 1, periodSeconds: 300 }
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka:9092
        consumerGroup: waybill
        topic: consignments
        # For each worker. One at full speed holds tens of thousands between two commits.
        lagThreshold: "100000"
        offsetResetPolicy: earliest
        # Lag that does not move comes from an outage, which more workers would not cure.
        excludePersistentLag: "true"
