#!/bin/sh
# Prints the alert rules as a resource of the Prometheus Operator, for `kubectl apply -f -`.
set -eu

cat <<'HEAD'
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: waybill
spec:
HEAD
sed 's/^/  /' "$(dirname "$0")/alerts.yml"
