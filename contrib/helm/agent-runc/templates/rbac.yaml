# What the chart's Pods may ask of the API.
{{- $namespace := quote .Release.Namespace }}
{{- range $name, $verb := dict "agent-runc" "patch" "agent-runc-uninstall" "list" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ $namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [{{ $verb }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $namespace }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: agent-runc, namespace: {{ $namespace }}}
rules:
  - {apiGroups: [batch], resources: [jobs], resourceNames: [agent-runc-uninstall], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: agent-runc, namespace: {{ $namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: agent-runc}
subjects:
  - {kind: ServiceAccount, name: agent-runc, namespace: {{ $namespace }}}
---
# RBAC can only grant every change to every node. This leaves two labels of the Pod's own node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: agent-runc-installer}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes], operations: [UPDATE]}
  matchConditions:
    - name: installer
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:agent-runc'
  variables:
    - {name: new, expression: "object.metadata.?labels.orValue({})"}
    - {name: old, expression: "oldObject.metadata.?labels.orValue({})"}
  validations:
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
      message: the installer may change only the node that its Pod runs on
    - expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        [variables.new, variables.old].all(labels, labels.all(key,
          key in ['agent-runc/ready', 'agent-runc/managed'] || variables.new[?key] == variables.old[?key]))
      message: the installer may change only the labels agent-runc/ready and agent-runc/managed
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: agent-runc-installer}
spec: {policyName: agent-runc-installer, validationActions: [Deny]}
