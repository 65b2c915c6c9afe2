# Refuses a Pod that would not get the sandbox that its author meant, in every namespace and from everyone.
{{- $keys := (.Files.Get "keys.yaml" | fromYaml).keys }}
{{- /* Our name with up to two typos: each round lets one more letter be added, changed or lost. */}}
{{- $names := list "agentrunc" }}
{{- range until 2 }}
  {{- $edited := list }}
  {{- range $name := $names }}
    {{- range $at := until (len $name | add1 | int) }}
      {{- $edited = append $edited (print (substr 0 $at $name) "_" (substr $at -1 $name)) }}
      {{- if lt $at (len $name) }}
        {{- $edited = append $edited (print (substr 0 $at $name) "_" (substr (add1 $at | int) -1 $name)) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- $names = uniq $edited }}
{{- end }}
{{- $endings := join "|" $keys | replace "." "" | replace "-" "" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agent-runc
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A change of status can carry annotations too.
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], operations: [CREATE, UPDATE]}
  variables:
    - name: sandboxed
      expression: object.spec.?runtimeClassName.orValue('') == 'agent-runc'
    # An update is judged by what it changes, so that a Pod from before the policy can still be labelled and deleted.
    - name: written
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key, oldObject == null ||
          oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])
    # As is_meant_for_us in spec/policy/annotations.c. The short pattern spares most keys the long one's cost.
    - name: ours
      expression: >-
        variables.written.filter(key, key.matches('(?i:agent-runc)|(?i:agent[-._/]*runc)([^a-z]|$)') ||
          [key.lowerAscii().replace('-', '').replace('.', '').replace('_', '').replace('/', '')].exists(letters,
            letters.matches('^(io)?.{7,11}({{ $endings }})$') &&
            letters.substring(letters.startsWith('io') ? 2 : 0).matches(
              '^({{ join "|" $names | replace "_" ".?" }})({{ $endings }})$')))
    - name: keys
      expression: {{ toJson $keys | quote }}
    - name: unknown
      expression: variables.ours.filter(key, !variables.keys.exists(known, key == 'io.agent-runc.' + known))
  validations:
    - expression: size(variables.unknown) == 0
      messageExpression: >-
        'annotation ' + variables.unknown[0] + ': no such key; write io.agent-runc. and one of {{ join ", " $keys }}'
    - expression: variables.sandboxed || size(variables.ours) == 0
      messageExpression: >-
        'annotation ' + variables.ours[0] + ' would be ignored, and the Pod run unconfined; set runtimeClassName: agent-runc'
    - expression: oldObject != null || !variables.sandboxed || size(object.spec.?hostAliases.orValue([])) == 0
      message: hostAliases could point an allowed name at another server; remove them from the sandboxed Pod
    - expression: oldObject != null || !variables.sandboxed || !has(object.spec.dnsConfig)
      message: dnsConfig could point an allowed name at another server; remove it from the sandboxed Pod
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agent-runc
  labels: {{- include "agent-runc.labels" . | nindent 4 }}
spec: {policyName: agent-runc, validationActions: [Deny]}
