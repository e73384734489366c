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
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-node-lease
        - kube-public
        - kube-system
        - resource-policy-system
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: '*'
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods/resize
      scope: '*'
  matchConditions:
  - name: may-violate
    expression: |-
      (has(params.spec.rules) && params.spec.rules.exists(r, r.action == 'Warn')
        || has(params.spec.qos) && params.spec.qos.action == 'Warn' && oldObject == null
        && params.spec.qos.minimum != 'BestEffort'
        && (has(dyn(object.spec).resources) || has(dyn(object.spec).initContainers)
          || size(dyn(object.spec).containers) > 128
          || !dyn(object.spec).containers.all(c, has(c.resources.requests)
            && c.resources.requests[?'memory'].orValue('0') != '0'
            && (params.spec.qos.minimum == 'Burstable'
              || c.resources.?limits.orValue(dyn({})) == c.resources.requests
              && c.resources.requests[?'cpu'].orValue('0') != '0'))))
      && !(request.userInfo.username.startsWith('system:node:')
        && 'system:nodes' in request.userInfo.groups
        && 'kubernetes.io/config.mirror' in dyn(object.metadata).?annotations.orValue(dyn({})))
  variables:
  - name: selected
    expression: |-
      (!has(params.spec.namespaceSelector.matchLabels) || params.spec.namespaceSelector.matchLabels.all(k,
          k in dyn(namespaceObject.metadata).labels && dyn(namespaceObject.metadata).labels[k] == params.spec.namespaceSelector.matchLabels[k]))
      && (!has(params.spec.namespaceSelector.matchExpressions) || params.spec.namespaceSelector.matchExpressions.all(t,
          (t.key in dyn(namespaceObject.metadata).labels
            && (t.operator in ['Exists', 'DoesNotExist'] || dyn(namespaceObject.metadata).labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists'])))
      && !has(params.metadata.deletionTimestamp)
      && !dyn(params).?status.?conditions.orValue(dyn([])).exists(c, c.type == 'Stalled'
        && c.?observedGeneration.orValue(0) == dyn(params.metadata).generation
        && c.message.split('; ').exists(m, m.endsWith(': unknown field')
          && !m.startsWith('spec.quota.') && !m.startsWith('spec.limits[')))
  - name: labels
    expression: dyn(object.metadata).?labels.orValue(dyn({}))
  - name: now
    expression: |-
      ([timestamp(dyn(object.metadata).creationTimestamp)] + (oldObject == null ? []
        : dyn(object.metadata).?managedFields.orValue(dyn([])).filter(m, has(m.time))
          .map(m, timestamp(m.time)))).max()
  - name: minimum
    expression: |-
      oldObject == null && params.spec.?qos.?action.orValue('') == 'Warn'
      && params.spec.qos.minimum != 'BestEffort' && (!has(params.spec.qos.podSelector) ||
        (!has(params.spec.qos.podSelector.matchLabels) || params.spec.qos.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == params.spec.qos.podSelector.matchLabels[k]))
      && (!has(params.spec.qos.podSelector.matchExpressions) || params.spec.qos.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
      && !(has(params.spec.qos.exemptions) && params.spec.qos.exemptions.exists(e,
        (size(e.?namespaces.orValue(dyn([]))) == 0 || request.namespace in e.namespaces)
        && (!has(e.expires) || variables.now < timestamp(e.expires))
        && (!has(e.podSelector) || (!has(e.podSelector.matchLabels) || e.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == e.podSelector.matchLabels[k]))
      && (!has(e.podSelector.matchExpressions) || e.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))))
  - name: rules
    expression: |-
      params.spec.?rules.orValue(dyn([])).filter(r, r.action == 'Warn' && (!has(r.podSelector) ||
        (!has(r.podSelector.matchLabels) || r.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == r.podSelector.matchLabels[k]))
      && (!has(r.podSelector.matchExpressions) || r.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
      && !(has(r.exemptions) && r.exemptions.exists(e,
        (size(e.?namespaces.orValue(dyn([]))) == 0 || request.namespace in e.namespaces)
        && (!has(e.expires) || variables.now < timestamp(e.expires))
        && (!has(e.podSelector) || (!has(e.podSelector.matchLabels) || e.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == e.podSelector.matchLabels[k]))
      && (!has(e.podSelector.matchExpressions) || e.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists'])))))))
  - name: tooLarge
    expression: size(dyn(object.spec).containers) + size(dyn(object.spec).?initContainers.orValue(dyn([]))) > 128
  - name: pod
    expression: |-
      dyn({'name': dyn(''), 'role': dyn('pod'), 'q': dyn(dyn(object.spec).?resources.?requests.orValue(dyn({}))),
                    'l': dyn(dyn(object.spec).?resources.?limits.orValue(dyn({})))})
  - name: oldPod
    expression: |-
      dyn({'name': dyn(''), 'role': dyn('pod'), 'q': dyn(dyn(oldObject.spec).?resources.?requests.orValue(dyn({}))),
                    'l': dyn(dyn(oldObject.spec).?resources.?limits.orValue(dyn({})))})
  - name: containers
    expression: |-
      dyn(object.spec).?initContainers.orValue(dyn([])).map(c,
                    dyn({'name': dyn(c.name), 'role': dyn(c.?restartPolicy.orValue('') == 'Always' ? 'sidecar' : 'init container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))}))
                  + dyn(object.spec).containers.map(c, dyn({'name': dyn(c.name), 'role': dyn('container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))}))
  - name: parts
    expression: 'variables.containers + (has(dyn(object.spec).resources) ? [variables.pod] : [])'
  - name: oldParts
    expression: |-
      dyn(oldObject.spec).?initContainers.orValue(dyn([])).map(c,
                    dyn({'name': dyn(c.name), 'role': dyn(c.?restartPolicy.orValue('') == 'Always' ? 'sidecar' : 'init container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))}))
                  + dyn(oldObject.spec).containers.map(c, dyn({'name': dyn(c.name), 'role': dyn('container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))})) + [variables.oldPod]
  - name: versions
    expression: |-
      [dyn({'parts': dyn(variables.parts), 'pod': dyn(variables.pod), 'broken': dyn(true)})] + (oldObject == null ? []
        : [dyn({'parts': dyn(variables.oldParts), 'pod': dyn(variables.oldPod), 'broken': dyn(false)})])
  - name: deciding
    expression: |-
      has(dyn(object.spec).resources) && (size(dyn(object.spec).resources) > 0
        || dyn(object).?status.?qosClass.orValue('BestEffort') == 'BestEffort')
      ? [variables.pod] : variables.containers
  - name: uneven
    expression: |-
      variables.deciding.filter(p, !['cpu', 'memory'].all(n,
                    [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].all(v, v[1] != '0' && (v[0] == v[1] || quantity(v[0]).compareTo(quantity(v[1])) == 0))))
  - name: below
    expression: |-
      variables.minimum && (params.spec.qos.minimum == 'Guaranteed'
        ? size(variables.uneven) > 0 : !variables.deciding.exists(p, ['cpu', 'memory'].exists(n,
        p.q[?n].orValue('0') != '0' || p.l[?n].orValue('0') != '0')))
  - name: broken0
    expression: |-
      [0, 1].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken2
    expression: |-
      [2, 3].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken4
    expression: |-
      [4, 5].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken6
    expression: |-
      [6, 7].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken8
    expression: |-
      [8, 9].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken10
    expression: |-
      [10, 11].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken12
    expression: |-
      [12, 13].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken14
    expression: |-
      [14, 15].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
        w.broken == [(has(r.exceptContainers) ? w.parts.filter(p, !(p.name in r.exceptContainers)) : w.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && w.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && w.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && w.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : w.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : w.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)))))))))
  - name: broken
    expression: |-
      (size(variables.rules) > 0 ? variables.broken0 : [])
      + (size(variables.rules) > 2 ? variables.broken2 : [])
      + (size(variables.rules) > 4 ? variables.broken4 : [])
      + (size(variables.rules) > 6 ? variables.broken6 : [])
      + (size(variables.rules) > 8 ? variables.broken8 : [])
      + (size(variables.rules) > 10 ? variables.broken10 : [])
      + (size(variables.rules) > 12 ? variables.broken12 : [])
      + (size(variables.rules) > 14 ? variables.broken14 : [])
  - name: violates
    expression: |-
      variables.tooLarge ? variables.minimum || size(variables.rules) > 0
      : variables.below || has(params.spec.rules) && size(variables.broken) > 0
  - name: qosWords
    expression: |-
      'is ' + (variables.deciding.exists(p, ['cpu', 'memory'].exists(n,
                    p.q[?n].orValue('0') != '0' || p.l[?n].orValue('0') != '0')) ? 'Burstable' : 'BestEffort')
                  + '; policy "' + params.metadata.name + '" requires ' + params.spec.qos.minimum + ': '
                  + [(params.spec.qos.minimum == 'Guaranteed' ? variables.uneven
                    : variables.deciding.filter(p, p.role in ['pod', 'container']))[0]].map(p, (p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"'))[0]
                  + ': ' + [variables.uneven[0]].map(p, p.name == '' && size(p.q) + size(p.l) == 0
                    ? "spec.resources is empty, which hides the containers' resources; remove it"
                    : params.spec.qos.minimum == 'Burstable' ? 'no cpu or memory request above 0; set one'
                    : ['cpu', 'memory'].filter(n, ![[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].all(v, v[1] != '0' && (v[0] == v[1] || quantity(v[0]).compareTo(quantity(v[1])) == 0))).map(n, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].map(v, v[1] != '0'
                      ? n + ' request ' + v[0] + ' differs from limit ' + v[1] + '; set both to '
                        + [(quantity(v[0]).isGreaterThan(quantity(v[1])) ? v[0] : v[1])][0]
                      : 'no ' + n + ' limit; set the request and the limit' + ' to the most that it needs'
                        + (v[0] == '0' ? '' : ', at least ' + v[0]))[0]).join('; '))[0]
                  + (params.spec.qos.minimum == 'Guaranteed' && size(variables.uneven) > 1
                    ? ' (and ' + string(size(variables.uneven) - 1) + ' more)' : '')
  - name: ruleWords
    expression: |-
      [0, 1, 2].filter(i, i < size(variables.broken))
      .map(i, variables.broken[i]).map(r,
        'breaks rule "' + r.name + '" of policy "' + params.metadata.name + '": '
      + [(has(r.exceptContainers) ? variables.parts.filter(p, !(p.name in r.exceptContainers)) : variables.parts)].map(judged, r.resources.map(n, [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).map(s,
        [judged.filter(p, [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && variables.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && variables.pod.l[?n].orValue('0') != '0'))
          || (v[1] == '0' && s.limit && p.name != '' && variables.pod.l[?n].orValue('0') == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : variables.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : variables.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : variables.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : variables.pod.l[?n].orValue('0')))) == 0))
          || (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0])))
          || (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max)))
          || (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1])))
          || (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max)))
          || (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio))))].map(bad, size(bad) == 0
          ? ''
          : [bad[0]].map(p, (p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"') + ': ' + [[p.q[?n].orValue('0'), p.l[?n].orValue('0')]].map(v, (size(v[0]) > 64 || size(v[1]) > 64)
            ? 'a ' + n + ' value is longer than 64 characters; round it'
            : [[[v[0], (quantity(v[0]).isGreaterThan(quantity(v[1])) ? v[0] : v[1])].map(x, s.min != '' && quantity(s.min).isGreaterThan(quantity(x)) ? s.min
          : s.max != '' && quantity(x).isGreaterThan(quantity(s.max)) ? s.max : x)].map(t,
        [(t[0] == '0' ? '' : ', at least ' + t[0])
          + (s.max == '' ? '' : ', at most ' + s.max)].map(span, v[1] != '0' && !s.forbidden
          ? (s.equal || t[0] == '0' || t[0] == t[1] ? 'set both to ' + t[1]
            : 'set the request to ' + t[0]
              + (t[1] == v[1] ? '' : ' and the limit to ' + t[1]))
          : !s.forbidden && (s.limit || n in p.l
            || !(n in ['cpu', 'memory', 'ephemeral-storage']))
          ? 'set the ' + (s.equal || v[0] == '0' || t[0] != v[0]
            || !(string(s.ratio) in ['', '0']) ? 'request and the ' : '')
            + 'limit' + ' to the most that it needs' + span
          : v[1] != '0' && !(n in p.l) ? 'it is a default, so have the defaults changed'
          : (n in p.l ? 'remove the limit, from the defaults if it is one, and ' : '')
            + 'set the request to ' + (v[0] == '0' ? 'what it needs' + span : t[0]))[0])[0]].map(fix, (v[0] == '0' && s.request && p.name != '' && variables.pod.q[?n].orValue('0') == '0' && !(s.equal && v[1] == '0' && variables.pod.l[?n].orValue('0') != '0')) ? 'no ' + n + ' request; ' + fix
            : (v[1] == '0' && s.limit && p.name != '' && variables.pod.l[?n].orValue('0') == '0') ? 'no ' + n + ' limit; ' + fix
            : (s.forbidden && v[1] != '0') ? n + ' limit ' + v[1] + ' is forbidden; ' + fix
            : (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : variables.pod.q[?n].orValue('0')) == (v[1] != '0' ? v[1] : variables.pod.l[?n].orValue('0')) || quantity((v[0] != '0' ? v[0] : variables.pod.q[?n].orValue('0'))).compareTo(quantity((v[1] != '0' ? v[1] : variables.pod.l[?n].orValue('0')))) == 0)) ? n + ' request ' + (v[0] != '0' ? v[0] : variables.pod.q[?n].orValue('0')) + ' differs from limit ' + (v[1] != '0' ? v[1] : variables.pod.l[?n].orValue('0')) + '; ' + fix
            : (s.min != '' && v[0] != '0' && quantity(s.min).isGreaterThan(quantity(v[0]))) ? n + ' request ' + v[0] + ' is below the minimum ' + s.min + '; ' + fix
            : (s.max != '' && v[0] != '0' && quantity(v[0]).isGreaterThan(quantity(s.max))) ? n + ' request ' + v[0] + ' is above the maximum ' + s.max + '; ' + fix
            : (s.min != '' && v[1] != '0' && quantity(s.min).isGreaterThan(quantity(v[1]))) ? n + ' limit ' + v[1] + ' is below the minimum ' + s.min + '; ' + fix
            : (s.max != '' && v[1] != '0' && quantity(v[1]).isGreaterThan(quantity(s.max))) ? n + ' limit ' + v[1] + ' is above the maximum ' + s.max + '; ' + fix
            : (s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && [[quantity(v[0]).asApproximateFloat(),
        quantity(v[1]).asApproximateFloat()]].exists(f,
            f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
              || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
            ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
            : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)) ? n + ' limit ' + v[1] + ' is more than ' + string(double(s.ratio) / 1e3) + ' times request ' + v[0] + '; raise the request to the limit divided by ' + string(double(s.ratio) / 1e3) : '')[0])[0])[0]
            + (size(bad) > 1 ? ' (and ' + string(size(bad) - 1) + ' more)' : ''))[0])[0])
        .filter(words, words != '').min())[0])
      + (size(variables.broken) > 3
        ? ['breaks ' + string(size(variables.broken) - 3) + ' more'] : [])
  - name: words
    expression: |-
      variables.tooLarge
      ? 'Pod has ' + string(size(dyn(object.spec).containers) + size(dyn(object.spec).?initContainers.orValue(dyn([])))) + ' containers, and policy "' + params.metadata.name
        + '" can check at most 128; split the pod'
      : 'Pod ' + ((variables.below ? [variables.qosWords] : [])
        + (has(params.spec.rules) ? variables.ruleWords : [])).join('. It ')
  validations:
  - expression: '!variables.selected || !variables.violates'
    reason: Forbidden
    message: the pod is below the minimum, or breaks a rule, of a ResourcePolicy
    messageExpression: 'variables.selected && variables.violates ? variables.words : '''''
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
    selector:
      matchExpressions:
      - key: resourcepolicy.dev/admission
        operator: NotIn
        values:
        - none
    parameterNotFoundAction: Allow
