# The right to patch a pod is also the right to swap its image. This narrows what the operator's
# ServiceAccount may write to what the operator does write. It matches no one else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-operator-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods]
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [limitranges]
  matchConditions:
    - name: is-the-operator
      expression: >-
        request.userInfo.username
        == 'system:serviceaccount:resource-policy-system:resource-policy-operator'
  variables:
    - name: isPod
      expression: request.resource.resource == 'pods'
    - name: before
      expression: dyn(oldObject).metadata
    - name: after
      expression: dyn(object).metadata
  validations:
    - message: the operator may not change a pod's spec
      reason: Forbidden
      expression: "!variables.isPod || dyn(object).spec == dyn(oldObject).spec"
    - message: the operator may change only its own label and annotation on a pod
      reason: Forbidden
      expression: |-
        !variables.isPod
        || ['finalizers', 'ownerReferences', 'generateName'].all(f,
          variables.before[?f] == variables.after[?f])
        && [['labels', 'resourcepolicy.dev/qos-violation'],
            ['annotations', 'resourcepolicy.dev/qos-reason', 'resourcepolicy.dev/qos-policies']].all(ours,
          [variables.before, variables.after].all(side, side[?ours[0]].orValue(dyn({})).all(k,
            k != ours[0] && k in ours || variables.before[?ours[0]][?k] == variables.after[?ours[0]][?k])))
    - message: the operator may write only LimitRanges named resource-policy
      reason: Forbidden
      expression: |-
        variables.isPod
        || (object == null ? variables.before : variables.after).name == 'resource-policy'
    - message: the operator may not change a LimitRange that is not its own
      reason: Forbidden
      expression: |-
        variables.isPod || oldObject == null
        || variables.before.?labels[?'app.kubernetes.io/managed-by'].orValue('')
          == 'resource-policy-operator'
        || variables.before.?ownerReferences.orValue(dyn([])).exists(o,
          o.kind == 'ResourcePolicy' && o.apiVersion.startsWith('resourcepolicy.dev/'))
    - message: the operator may not set limits in a protected namespace
      reason: Forbidden
      expression: |-
        variables.isPod || object == null || !(request.namespace in
          ['kube-node-lease', 'kube-public', 'kube-system', 'resource-policy-system'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-operator-guard
spec:
  policyName: resource-policy-operator-guard
  validationActions: [Deny]
