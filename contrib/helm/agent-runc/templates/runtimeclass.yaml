# What a Pod names to be sandboxed. It steers the Pod to a node where the handler works.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
handler: agent-runc
overhead:
  podFixed: {{ toJson .Values.overhead }}
scheduling:
  nodeSelector: {agent-runc/ready: "true"}
