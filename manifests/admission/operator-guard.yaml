# Generated from codegen/guard.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-operator-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods
      - pods/status
      scope: '*'
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - limitranges
      - resourcequotas
      scope: '*'
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - resourcequotas/status
      scope: '*'
    - apiGroups:
      - admissionregistration.k8s.io
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - validatingwebhookconfigurations
      scope: '*'
    - apiGroups:
      - resourcepolicy.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - appliedresourcepolicies
      scope: '*'
  matchConditions:
  - name: is-the-operator
    expression: |-
      request.userInfo.username
      == 'system:serviceaccount:resource-policy-system:resource-policy-operator'
  variables:
  - name: isPod
    expression: request.resource.resource == 'pods'
  - name: isGate
    expression: request.resource.resource == 'validatingwebhookconfigurations'
  - name: isOwned
    expression: '!variables.isPod && !variables.isGate'
  - name: before
    expression: dyn(oldObject).metadata
  - name: after
    expression: dyn(object).metadata
  - name: name
    expression: '(object == null ? variables.before : variables.after).name'
  - name: own
    expression: '{''labels'': [''resourcepolicy.dev/qos-violation'', ''resourcepolicy.dev/rule-violation''], ''annotations'': [''resourcepolicy.dev/qos-reason'', ''resourcepolicy.dev/qos-policies'', ''resourcepolicy.dev/rule-reason'', ''resourcepolicy.dev/rule-policies'']}'
  validations:
  - message: the operator may not change a pod's spec or status
    reason: Forbidden
    expression: |-
      !variables.isPod || dyn(object).spec == dyn(oldObject).spec
      && (request.?subResource.orValue('') == ''
        || dyn(object).?status == dyn(oldObject).?status)
  - message: the operator may change only the certificate and the path of its webhook
    reason: Forbidden
    expression: |-
      !variables.isGate
      || [dyn(object), dyn(oldObject)].all(c, has(c.webhooks) && size(c.webhooks) == 1)
      && ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(f,
        variables.before[?f] == variables.after[?f])
      && [dyn(oldObject).webhooks[0], dyn(object).webhooks[0]].all(side,
        side.all(k, k in ['clientConfig']
          || dyn(oldObject).webhooks[0][?k] == dyn(object).webhooks[0][?k]))
      && [dyn(oldObject).webhooks[0].clientConfig, dyn(object).webhooks[0].clientConfig].all(side,
        side.all(k, k in ['caBundle', 'service']
          || dyn(oldObject).webhooks[0].clientConfig[?k] == dyn(object).webhooks[0].clientConfig[?k]))
      && [dyn(oldObject).webhooks[0].clientConfig.service, dyn(object).webhooks[0].clientConfig.service].all(side,
        side.all(k, k in ['path']
          || dyn(oldObject).webhooks[0].clientConfig.service[?k] == dyn(object).webhooks[0].clientConfig.service[?k]))
  - message: the operator may only try a write to a quota's status, in a dry run
    reason: Forbidden
    expression: |-
      variables.isPod || request.?subResource.orValue('') == ''
      || has(request.dryRun) && request.dryRun
  - message: the operator may change only its own labels and annotations on a pod
    reason: Forbidden
    expression: |-
      !variables.isPod
      || ['finalizers', 'ownerReferences', 'generateName'].all(f,
        variables.before[?f] == variables.after[?f])
      && ['labels', 'annotations'].all(f,
        [variables.before, variables.after].all(side, side[?f].orValue(dyn({})).all(k,
          variables.before[?f][?k] == variables.after[?f][?k] || k in variables.own[f])))
  - message: the operator may write only objects named resource-policy, and a quota's stand-in
    reason: Forbidden
    expression: |-
      !variables.isOwned || variables.name == 'resource-policy'
      || variables.name == 'resource-policy-stand-in' && request.resource.resource == 'resourcequotas'
  - message: the operator may not change a LimitRange or a quota that is not its own
    reason: Forbidden
    expression: |-
      !variables.isOwned || oldObject == null
      || request.resource.group == 'resourcepolicy.dev'
      || variables.before.?labels[?'app.kubernetes.io/managed-by'].orValue('')
        == 'resource-policy-operator'
      || variables.before.?ownerReferences.orValue(dyn([])).exists(o,
        o.kind == 'ResourcePolicy' && o.apiVersion.startsWith('resourcepolicy.dev/'))
  - message: the operator may not set limits in a protected namespace
    reason: Forbidden
    expression: |-
      !variables.isOwned || object == null || !(request.namespace in
        ['kube-node-lease', 'kube-public', 'kube-system', 'resource-policy-system'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-operator-guard
spec:
  policyName: resource-policy-operator-guard
  validationActions:
  - Deny
