# Scrapes every pod in this namespace that is labelled goagent: enabled.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: goagent
spec:
  selector:
    matchLabels: {goagent: enabled}
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: goagent
      interval: 15s
