{{/* What the DaemonSet's Pods and the Job of `helm uninstall` have in common. */}}

{{- define "agent-runc.labels" -}}
app.kubernetes.io/name: agent-runc
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "agent-runc.hostFile" -}}
{{- $file := .Values.hostFile }}
{{- if kindIs "map" $file }}{{ toPrettyJson $file }}{{ else if $file }}{{ $file }}{{ end }}
{{- end }}

{{/* A node that no longer matches nodeSelector keeps its Pod, or nothing would upgrade or uninstall it. */}}
{{- define "agent-runc.pod" -}}
hostPID: true
hostNetwork: true
enableServiceLinks: false
priorityClassName: system-node-critical
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
tolerations:
  - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
  {{- range .Values.tolerations }}
  - {{ toJson . }}
  {{- end }}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: agent-runc/managed, operator: Exists}
        - matchExpressions:
            - {key: kubernetes.io/os, operator: In, values: [linux]}
            {{- range $key, $value := .Values.nodeSelector }}
            - {key: {{ quote $key }}, operator: In, values: [{{ quote $value }}]}
            {{- end }}
{{- end }}

{{/* The kubelet would expand $(NAME) and $$ in a value. */}}
{{- define "agent-runc.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {privileged: true, readOnlyRootFilesystem: true}
terminationMessagePolicy: FallbackToLogsOnError
resources:
  requests: {cpu: 5m, memory: 16Mi}
env:
  - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  {{- $containerd := .Values.containerd }}
  {{- range $name, $value := dict
    "NAMESPACE" .Release.Namespace "NODE_PATH" .Values.path "DIRECTORY" .Values.directory
    "CGROUP_DRIVER" .Values.cgroupDriver "CONTAINERD_CONFIG" $containerd.config "CONTAINERD_SOCKET" $containerd.socket
    "CONTAINERD_RESTART" $containerd.restart "CONTAINERD_TIMEOUT" (int $containerd.timeoutSeconds) }}
  - {name: {{ $name }}, value: {{ toString $value | replace "$" "$$" | toJson }}}
  {{- end }}
{{- end }}
