# The Pod on each node that installs the release and the host file, registers the handler and labels the node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent-runc
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent-runc, app.kubernetes.io/component: installer}
  template:
    metadata:
      labels: {{- include "agent-runc.labels" . | nindent 8 }}
        app.kubernetes.io/component: installer
      annotations:
        checksum/host-file: {{ include "agent-runc.hostFile" . | sha256sum | quote }} # a new file needs new Pods
    spec:
      {{- include "agent-runc.pod" . | nindent 6 }}
      serviceAccountName: agent-runc
      # Enough to restart containerd, try the handler, and take both back.
      terminationGracePeriodSeconds: {{ mul 5 .Values.containerd.timeoutSeconds }}
      containers:
        - name: installer
          args: [keep]
          {{- include "agent-runc.container" . | nindent 10 }}
          readinessProbe:
            exec: {command: [sh, -c, 'cat /state/problem && test ! -s /state/problem']}
            timeoutSeconds: 5
            periodSeconds: 5
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: host-file, mountPath: /host-file, readOnly: true}
      volumes:
        - {name: state, emptyDir: {medium: Memory}}
        - name: host-file
          secret: {secretName: agent-runc-host-file, defaultMode: 256}
---
# A Secret, since the host file may hold the proxy's password.
apiVersion: v1
kind: Secret
metadata:
  name: agent-runc-host-file
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
data:
  policy.json: {{ include "agent-runc.hostFile" . | b64enc | quote }}
