# The Job by which the nodes know `helm uninstall` from any other end of their Pods. Helm deletes nothing before it ends.
apiVersion: batch/v1
kind: Job
metadata:
  name: agent-runc-uninstall
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
    helm.sh/hook-output-log-policy: hook-failed
spec:
  template:
    metadata:
      labels: {{- include "agent-runc.labels" . | nindent 8 }}
        app.kubernetes.io/component: uninstall
    spec:
      {{- include "agent-runc.pod" . | nindent 6 }}
      serviceAccountName: agent-runc-uninstall
      restartPolicy: OnFailure
      containers:
        - name: await-nodes
          args: [await-nodes]
          {{- include "agent-runc.container" . | nindent 10 }}
