# Generated from codegen/qos_enforcement.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-qos-warn
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: resourcepolicy.dev/v1alpha1
    kind: ResourcePolicy
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-node-lease
        - kube-public
        - kube-system
        - resource-policy-system
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  matchConditions:
  - name: below-the-minimum
    expression: |-
      params.spec.?qos.?action.orValue('') == 'Warn' && (
        params.spec.qos.minimum == 'Guaranteed'
          ? !(has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
            .all(c, ['cpu', 'memory'].all(r,
              [[c.?resources.?requests[?r].orValue('0'), c.?resources.?limits[?r].orValue('0')]].all(p,
              p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
              && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0))))
          : params.spec.qos.minimum == 'Burstable' && !(has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
            .exists(c, ['cpu', 'memory'].exists(r,
              [c.?resources.?requests[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))
              || [c.?resources.?limits[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0'))))))
  variables:
  - name: namespaceLabels
    expression: dyn(namespaceObject.metadata).?labels.orValue(dyn({}))
  - name: podLabels
    expression: dyn(object.metadata).?labels.orValue(dyn({}))
  - name: applies
    expression: |-
      !has(params.metadata.deletionTimestamp)
      && params.spec.namespaceSelector.?matchLabels.orValue(dyn({})).all(k,
          k in variables.namespaceLabels && variables.namespaceLabels[k] == params.spec.namespaceSelector.matchLabels[k])
      && params.spec.namespaceSelector.?matchExpressions.orValue(dyn([])).all(t,
          (t.key in variables.namespaceLabels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.namespaceLabels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))
      && !params.spec.qos.?exemptions.orValue(dyn([])).exists(e,
        (size(e.?namespaces.orValue(dyn([]))) == 0 || request.namespace in e.namespaces)
        && (!has(e.expires)
          || timestamp(dyn(object.metadata).creationTimestamp) < timestamp(e.expires))
        && (!has(e.podSelector) || e.podSelector.?matchLabels.orValue(dyn({})).all(k,
          k in variables.podLabels && variables.podLabels[k] == e.podSelector.matchLabels[k])
      && e.podSelector.?matchExpressions.orValue(dyn([])).all(t,
          (t.key in variables.podLabels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.podLabels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
  - name: found
    expression: |-
      (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .exists(c, ['cpu', 'memory'].exists(r,
          [c.?resources.?requests[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))
          || [c.?resources.?limits[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))))
      ? 'Burstable' : 'BestEffort'
  - name: offenders
    expression: |-
      params.spec.qos.minimum == 'Burstable' && !has(dyn(object.spec).resources)
      ? dyn(object.spec).containers
      : (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .filter(c, !['cpu', 'memory'].all(r,
          [[c.?resources.?requests[?r].orValue('0'), c.?resources.?limits[?r].orValue('0')]].all(p,
          p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
          && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0))))
  - name: title
    expression: |-
      [variables.offenders[0]].map(c, !has(c.name) ? 'pod-level resources'
        : (!dyn(object.spec).?initContainers.orValue(dyn([])).exists(i, i.name == c.name)
          ? 'container' : c.?restartPolicy.orValue('') == 'Always'
          ? 'sidecar' : 'init container') + ' "' + c.name + '"')[0]
  - name: fix
    expression: |-
      [variables.offenders[0]].map(c, !has(c.name) && size(c.resources) == 0
        ? "spec.resources is empty, which hides the containers' resources; remove it"
        : params.spec.qos.minimum == 'Burstable'
        ? 'no cpu or memory request above 0; set one'
        : ['cpu', 'memory'].filter(r, ![[c.?resources.?requests[?r].orValue('0'), c.?resources.?limits[?r].orValue('0')]].all(p,
          p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
          && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0)))
          .map(r, [c.?resources.?limits[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))
            ? r + ' request ' + c.?resources.?requests[?r].orValue('0')
              + ' differs from limit ' + c.resources.limits[r]
              + '; set both to ' + c.resources.limits[r]
            : 'no ' + r + ' limit; set one, equal to the request').join('; '))[0]
  validations:
  - expression: '!variables.applies'
    reason: Forbidden
    message: the pod's QoS class is below the minimum of a ResourcePolicy
    messageExpression: |-
      !variables.applies ? '' :
      'Pod is ' + variables.found + '; policy "' + params.metadata.name
      + '" requires ' + params.spec.qos.minimum + ': ' + variables.title + ': '
      + variables.fix
      + (params.spec.qos.minimum == 'Guaranteed' && size(variables.offenders) > 1
        ? ' (and ' + string(size(variables.offenders) - 1) + ' more)' : '')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-qos-warn
spec:
  policyName: resource-policy-qos-warn
  validationActions:
  - Warn
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
