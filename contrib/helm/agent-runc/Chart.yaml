# The chart that installs agent-runc on a cluster's nodes. Both versions are the release's.
apiVersion: v2
name: agent-runc
description: An OCI runtime that sandboxes AI-agent tasks, with its RuntimeClass and admission policy
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
