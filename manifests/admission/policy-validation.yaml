# Generated from codegen/policy_validation.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-validation
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - resourcepolicy.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - resourcepolicies
      scope: '*'
  variables:
  - name: spec
    expression: dyn(object).spec
  - name: items
    expression: variables.spec.?limits.orValue(dyn([]))
  - name: rules
    expression: variables.spec.?rules.orValue(dyn([]))
  - name: overrides
    expression: variables.spec.?quota.?overrides.orValue(dyn([]))
  - name: indexes
    expression: |-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31].map(a, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].map(b,
        string(a * 16 + b)).join(' ')).join(' ').split(' ')
  - name: members
    expression: variables.spec.?quota.?members.orValue(dyn([]))
  - name: entries
    expression: |-
      size(variables.members) == 0 ? [] : variables.indexes.filter(k,
        int(k) < size(variables.members)).map(k, dyn({
          'at': dyn('spec.quota.members[' + k + ']'), 'own': variables.members[int(k)]}))
  - name: totals
    expression: |-
      [dyn({'at': dyn('spec.quota.hard'),
        'hard': variables.spec.?quota.?hard.orValue(dyn({}))})]
      + (size(variables.overrides) == 0 ? []
        : variables.indexes.filter(k, int(k) < size(variables.overrides)).map(k, dyn({
          'at': dyn('spec.quota.overrides[' + k + '].hard'),
          'of': dyn('spec.quota.overrides[' + k + ']'),
          'hard': variables.overrides[int(k)].hard, 'own': variables.overrides[int(k)]})))
  - name: amounts
    expression: |-
      variables.entries.filter(m, has(m.own.reserved)).map(m, dyn({
                    'at': dyn(m.at + '.reserved'), 'hard': m.own.reserved, 'reserved': dyn(true)})) + variables.entries.filter(m, has(m.own.max)).map(m, dyn({
                    'at': dyn(m.at + '.max'), 'hard': m.own.max, 'max': dyn(true)}))
  - name: scopes
    expression: variables.spec.?quota.?scopes.orValue(dyn([]))
  - name: terms
    expression: variables.spec.?quota.?scopeSelector.?matchExpressions.orValue(dyn([]))
  - name: unknownFields
    expression: |-
      variables.spec.map(k, !(k in ['namespaceSelector', 'priority', 'limits', 'qos', 'rules', 'quota']), 'spec.' + k + ': unknown field; ').join('')
      + (has(variables.spec.namespaceSelector) ? variables.spec.namespaceSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.namespaceSelector.' + k + ': unknown field; ').join('')
      + (has(variables.spec.namespaceSelector.matchExpressions) ? variables.spec.namespaceSelector.matchExpressions.map(v0, v0.map(k, !(k in ['key', 'operator', 'values']), 'spec.namespaceSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')
      + (has(variables.spec.limits) ? variables.spec.limits.map(v0, v0.map(k, !(k in ['type', 'min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio']), 'spec.limits[].' + k + ': unknown field; ').join('')).join('') : '')
      + (has(variables.spec.qos) ? variables.spec.qos.map(k, !(k in ['minimum', 'action', 'podSelector', 'exemptions']), 'spec.qos.' + k + ': unknown field; ').join('')
      + (has(variables.spec.qos.podSelector) ? variables.spec.qos.podSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.qos.podSelector.' + k + ': unknown field; ').join('')
      + (has(variables.spec.qos.podSelector.matchExpressions) ? variables.spec.qos.podSelector.matchExpressions.map(v0, v0.map(k, !(k in ['key', 'operator', 'values']), 'spec.qos.podSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')
      + (has(variables.spec.qos.exemptions) ? variables.spec.qos.exemptions.map(v0, v0.map(k, !(k in ['namespaces', 'podSelector', 'reason', 'expires']), 'spec.qos.exemptions[].' + k + ': unknown field; ').join('')
      + (has(v0.podSelector) ? v0.podSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.qos.exemptions[].podSelector.' + k + ': unknown field; ').join('')
      + (has(v0.podSelector.matchExpressions) ? v0.podSelector.matchExpressions.map(v1, v1.map(k, !(k in ['key', 'operator', 'values']), 'spec.qos.exemptions[].podSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')).join('') : '') : '')
      + (has(variables.spec.rules) ? variables.spec.rules.map(v0, v0.map(k, !(k in ['name', 'action', 'podSelector', 'exceptContainers', 'exemptions', 'resources']), 'spec.rules[].' + k + ': unknown field; ').join('')
      + (has(v0.podSelector) ? v0.podSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.rules[].podSelector.' + k + ': unknown field; ').join('')
      + (has(v0.podSelector.matchExpressions) ? v0.podSelector.matchExpressions.map(v1, v1.map(k, !(k in ['key', 'operator', 'values']), 'spec.rules[].podSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')
      + (has(v0.exemptions) ? v0.exemptions.map(v1, v1.map(k, !(k in ['namespaces', 'podSelector', 'reason', 'expires']), 'spec.rules[].exemptions[].' + k + ': unknown field; ').join('')
      + (has(v1.podSelector) ? v1.podSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.rules[].exemptions[].podSelector.' + k + ': unknown field; ').join('')
      + (has(v1.podSelector.matchExpressions) ? v1.podSelector.matchExpressions.map(v2, v2.map(k, !(k in ['key', 'operator', 'values']), 'spec.rules[].exemptions[].podSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')).join('') : '')
      + (has(v0.resources) ? v0.resources.map(k1, [v0.resources[k1]].map(v1, v1.map(k, !(k in ['request', 'limit', 'min', 'max', 'ratio']), 'spec.rules[].resources.' + k1 + '.' + k + ': unknown field; ').join(''))[0]).join('') : '')).join('') : '')
  - name: unknownQuotaFields
    expression: |-
      (has(variables.spec.quota) ? variables.spec.quota.map(k, !(k in ['hard', 'scopes', 'scopeSelector', 'sharedBy', 'overrides', 'members']), 'spec.quota.' + k + ': unknown field; ').join('')
      + (has(variables.spec.quota.scopeSelector) ? variables.spec.quota.scopeSelector.map(k, !(k in ['matchExpressions']), 'spec.quota.scopeSelector.' + k + ': unknown field; ').join('')
      + (has(variables.spec.quota.scopeSelector.matchExpressions) ? variables.spec.quota.scopeSelector.matchExpressions.map(v0, v0.map(k, !(k in ['scopeName', 'operator', 'values']), 'spec.quota.scopeSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')
      + (has(variables.spec.quota.overrides) ? variables.spec.quota.overrides.map(v0, v0.map(k, !(k in ['names', 'hard', 'reason', 'expires']), 'spec.quota.overrides[].' + k + ': unknown field; ').join('')).join('') : '')
      + (has(variables.spec.quota.members) ? variables.spec.quota.members.map(v0, v0.map(k, !(k in ['names', 'namespaceSelector', 'reserved', 'max']), 'spec.quota.members[].' + k + ': unknown field; ').join('')
      + (has(v0.namespaceSelector) ? v0.namespaceSelector.map(k, !(k in ['matchLabels', 'matchExpressions']), 'spec.quota.members[].namespaceSelector.' + k + ': unknown field; ').join('')
      + (has(v0.namespaceSelector.matchExpressions) ? v0.namespaceSelector.matchExpressions.map(v1, v1.map(k, !(k in ['key', 'operator', 'values']), 'spec.quota.members[].namespaceSelector.matchExpressions[].' + k + ': unknown field; ').join('')).join('') : '') : '')).join('') : '') : '')
  - name: tooMany
    expression: |-
      (variables.overrides.map(o, size(o.hard)).sum() > 4096
                    ? 'spec.quota.overrides' + ': ' + 'at most 4096 values in all; split the policy' + '; ' : '')
  - name: tooManyOfMembers
    expression: |-
      (variables.amounts.map(h, size(h.hard)).sum() > 512
                    ? 'spec.quota.members' + ': ' + 'at most 512 values in all; select namespaces by label' + '; ' : '')
  - name: unreadable
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'].map(f, i[?f].orValue(dyn({})).map(n,
            (!(type(i[f][n]) in [dyn(string), dyn(int), dyn(double)]
            && size(string(i[f][n]).trim()) <= 64
            && !string(i[f][n]).trim().matches('[eE][-+]?[0-9]{3}') && isQuantity(string(i[f][n]).trim()))
            ? at + '.' + f + '.' + n + ': ' + (type(i[f][n]) == string ? '"' + i[f][n] + '"' : 'the value')
              + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)' + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
  - name: negative
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'].map(f, i[?f].orValue(dyn({})).map(n,
            (quantity(string(i[f][n]).trim()).isLessThan(quantity('0'))
            ? at + '.' + f + '.' + n + ': ' + string(i[f][n]).trim() + ' is negative' + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
  - name: names
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'].map(f, i[?f].orValue(dyn({})).map(n,
            (!((n.indexOf('/') <= 253 && n.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
            && (n.contains('/') ? !((n.contains('/') && !n.contains('kubernetes.io/')) && n.startsWith('requests.'))
              : n.startsWith('hugepages-') || n in (i.type == 'PersistentVolumeClaim'
                ? ['cpu', 'memory', 'ephemeral-storage', 'storage', 'requests.storage']
                : ['cpu', 'memory', 'ephemeral-storage'])))
            ? at + '.' + f + '.' + n + ': ' + 'not a resource of a ' + i.type
              + ' (use a standard name such as cpu, or one with a domain)' + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
  - name: types
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ([0, 1].exists(j, j < k && variables.items[j].type == i.type)
            ? at + '.type: ' + i.type + ' is listed twice, so merge the two items; ' : '')
          + (i.type == 'Pod' && ['default', 'defaultRequest'].exists(f, f in i && size(i[f]) > 0)
            ? at + ': type Pod takes no defaults, so set them on type Container; ' : '')
          + (i.type == 'PersistentVolumeClaim'
            && !['min', 'max'].exists(f, f in i && 'storage' in i[f])
            ? at + ': type PersistentVolumeClaim needs min.storage or max.storage; ' : '')
        )[0])[0]).join('')
  - name: order
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          [['min', 'defaultRequest'], ['min', 'default'], ['min', 'max'], ['defaultRequest', 'default'], ['defaultRequest', 'max'], ['default', 'max']].map(p, i[?p[0]].orValue(dyn({})).map(n,
            (i[?p[1]][?n].hasValue() && (quantity(string(i[p[0]][n]).trim()).isGreaterThan(quantity(string(i[p[1]][n]).trim()))
            && [quantity(string(i[p[0]][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]
            > (quantity(string(i[p[1]][n]).trim()).isGreaterThan(quantity('1e6')) ? 0.0
            : [quantity(string(i[p[1]][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]))
            ? at + '.' + p[0] + '.' + n + ': ' + string(i[p[0]][n]).trim() + ' is greater than ' + p[1] + ' ' + string(i[p[1]][n]).trim() + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
  - name: ratios
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          i[?'maxLimitRequestRatio'].orValue(dyn({})).map(n,
            ([quantity(string(i['maxLimitRequestRatio'][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0] < 1e3
            ? at + '.' + 'maxLimitRequestRatio' + '.' + n + ': ' + string(i['maxLimitRequestRatio'][n]).trim() + ' is less than 1' + '; ' : '') + (i[?'min'][?n].hasValue() && i[?'max'][?n].hasValue() && [quantity(string(i['maxLimitRequestRatio'][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0] / 1e3
            > [quantity(string(i['max'][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]
            / [quantity(string(i['min'][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]
            ? at + '.' + 'maxLimitRequestRatio' + '.' + n + ': ' + string(i['maxLimitRequestRatio'][n]).trim() + ' is greater than max/min' + '; ' : '')).join('')
        )[0])[0]).join('')
  - name: overcommit
    expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          i[?'defaultRequest'].orValue(dyn({})).map(n,
            (((n.contains('/') && !n.contains('kubernetes.io/')) || n.startsWith('hugepages-'))
            && (i.type == 'Container' ? ['default', 'max'] : ['default'])
            .exists(f, i[?f][?n].hasValue() && (f == 'default' || !i[?'default'][?n].hasValue())
            && (quantity(string(i[f][n]).trim()).isGreaterThan(quantity(string(i['defaultRequest'][n]).trim()))
            && [quantity(string(i[f][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]
            > (quantity(string(i['defaultRequest'][n]).trim()).isGreaterThan(quantity('1e6')) ? 0.0
            : [quantity(string(i['defaultRequest'][n]).trim()).asApproximateFloat()].map(x,
              x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0])))
            ? at + '.' + 'defaultRequest' + '.' + n + ': ' + 'must equal the default limit, as it is exclusive' + '; ' : '')).join('')
        )[0])[0]).join('')
  - name: namespaceKeys
    expression: |-
      (variables.spec.namespaceSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + variables.spec.namespaceSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.namespaceSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')
      + (variables.spec.?quota.?sharedBy.orValue('-').indexOf('/') > 253
        ? 'spec.quota.sharedBy: not a label key; ' : '')
  - name: selectorKeys
    expression: |-
      ([variables.spec.?qos.orValue(dyn({}))] + variables.rules).filter(d,
        has(d.podSelector)).map(d,
        (d.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + d.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'podSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join('')
      + variables.rules.map(r, r.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
        (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.rules[].exemptions[].podSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join(''))
        .join('')
  - name: memberKeys
    expression: |-
      variables.members.filter(m, has(m.namespaceSelector)).map(m,
        (m.namespaceSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + m.namespaceSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.quota.members[].namespaceSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join('')
  - name: podKeys
    expression: |-
      variables.spec.?qos.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
        (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.qos.exemptions[].podSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join('')
  - name: ruleForms
    expression: |-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].filter(k, k < size(variables.rules)).map(k,
        [variables.rules[k]].map(r, ['spec.rules[' + string(k) + ']'].map(at,
          ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].exists(j, j < k && variables.rules[j].name == r.name)
            ? at + '.name' + ': ' + '"' + r.name + '" is used twice' + '; ' : '') + (size(r.resources) == 0
            ? at + '.resources' + ': ' + 'a rule needs at least one resource, such as memory: {limit: Required}' + '; ' : '') + r.resources.map(n, [r.resources[n]].map(a, (!((n.indexOf('/') <= 253 && n.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')) && (n.contains('/') ? !((n.contains('/') && !n.contains('kubernetes.io/'))
            && n.startsWith('requests.'))
            : n.startsWith('hugepages-')
              || n in ['cpu', 'memory', 'ephemeral-storage']))
            ? at + '.resources.' + n + ': ' + 'not a resource of a container; use cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain' + '; ' : '') + (size(a) == 0
            ? at + '.resources.' + n + ': ' + 'says nothing; give a request, limit, min, max or ratio' + '; ' : ''))[0]).join('')
        )[0])[0]).join('')
  - name: unreadableBounds
    expression: |-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].filter(k, k < size(variables.rules)).map(k,
        [variables.rules[k]].map(r, ['spec.rules[' + string(k) + ']'].map(at,
          r.resources.map(n, [r.resources[n]].map(a, ['min', 'max', 'ratio'].filter(f, f in a).map(f, (!(type(a[f]) in [dyn(string), dyn(int), dyn(double)]
            && size(string(a[f]).trim()) <= 64
            && !string(a[f]).trim().matches('[eE][-+]?[0-9]{3}') && isQuantity(string(a[f]).trim()))
            ? at + '.resources.' + n + '.' + f + ': ' + (type(a[f]) == string ? '"' + a[f] + '"' : 'the value')
              + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)' + '; ' : '')).join(''))[0]).join('')
        )[0])[0]).join('')
  - name: unreadableQuota
    expression: |-
      variables.totals.map(h, h.hard.map(n, (!(type(h.hard[n]) in [dyn(string), dyn(int), dyn(double)]
                    && size(string(h.hard[n]).trim()) <= 64
                    && !string(h.hard[n]).trim().matches('[eE][-+]?[0-9]{3}') && isQuantity(string(h.hard[n]).trim()))
                    ? h.at + '.' + n + ': ' + (type(h.hard[n]) == string ? '"' + h.hard[n] + '"' : 'the value')
                      + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)' + '; ' : '')).join('')).join('')
                  + variables.amounts.map(h, h.hard.filter(n, !(type(h.hard[n]) == string && h.hard[n].contains('%'))).map(n,
                    (!(type(h.hard[n]) in [dyn(string), dyn(int), dyn(double)]
                    && size(string(h.hard[n]).trim()) <= 64
                    && !string(h.hard[n]).trim().matches('[eE][-+]?[0-9]{3}') && isQuantity(string(h.hard[n]).trim()))
                    ? h.at + '.' + n + ': ' + (type(h.hard[n]) == string ? '"' + h.hard[n] + '"' : 'the value')
                      + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)' + '; ' : '')).join('')).join('')
  - name: quotaKeys
    expression: |-
      variables.totals.map(h, h.hard.map(n, (!(n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage']
        || (n.indexOf('/') <= 253 && n.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')) && ((n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage'] || ['hugepages-', 'requests.hugepages-'].exists(p, n.startsWith(p))) || n.contains('/')))
                    ? h.at + '.' + n + ': ' + 'not a name that a quota knows (use one such as requests.cpu)' + '; ' : '')).join('')).join('')
                  + variables.amounts.map(h, h.hard.filter(n, !(type(h.hard[n]) == string && h.hard[n].contains('%'))).map(n,
                    (!(n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage']
        || (n.indexOf('/') <= 253 && n.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')) && ((n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage'] || ['hugepages-', 'requests.hugepages-'].exists(p, n.startsWith(p))) || n.contains('/')))
                    ? h.at + '.' + n + ': ' + 'not a name that a quota knows (use one such as requests.cpu)' + '; ' : '')).join('')).join('')
  - name: scopedKeys
    expression: |-
      ['Terminating', 'NotTerminating', 'BestEffort', 'NotBestEffort', 'PriorityClass', 'CrossNamespacePodAffinity', 'VolumeAttributesClass'].filter(s, s in variables.scopes
        || variables.terms.exists(t, t.scopeName == s)).map(s, [{'BestEffort': ['pods'], 'VolumeAttributesClass': ['persistentvolumeclaims', 'requests.storage']}[?s].orValue(['pods', 'cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory'])].map(allowed,
        variables.totals.map(h, h.hard.map(n, (!(n in allowed) && (n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage'] || ['hugepages-', 'requests.hugepages-'].exists(p, n.startsWith(p)))
        ? h.at + '.' + n + ': ' + "can't be combined with the scope " + s + '; ' : '')).join('')).join('')
      + variables.amounts.map(h, h.hard.filter(n, !(type(h.hard[n]) == string && h.hard[n].contains('%'))).map(n,
        (!(n in allowed) && (n in ['cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory', 'pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage', 'requests.storage'] || ['hugepages-', 'requests.hugepages-'].exists(p, n.startsWith(p)))
        ? h.at + '.' + n + ': ' + "can't be combined with the scope " + s + '; ' : '')).join('')).join(''))[0]).join('')
  - name: overrideForms
    expression: |-
      variables.totals.filter(h, has(h.own)).map(h, (size(h.hard) == 0
                    ? h.at + ': ' + 'needs a value, such as requests.cpu: 8' + '; ' : '') + (has(h.own.expires) && h.own.?reason.orValue('').trim() == ''
                    ? h.of + '.reason' + ': ' + 'is required with expires' + '; ' : '') + (has(variables.spec.quota.sharedBy) || !h.own.names.join(' ').matches('[A-Z_.]')
                    && !('' in h.own.names) ? ''
                    : h.of + '.names: "' + h.own.names.filter(n, n == '' || n.matches('[A-Z_.]'))[0]
                      + '" is not the name of a namespace (for the value of a label, set sharedBy); ')).join('')
  - name: memberForms
    expression: |-
      (size(variables.members) > 0 && !has(variables.spec.quota.sharedBy)
                    ? 'spec.quota.members' + ': ' + 'needs sharedBy (for other amounts in single namespaces, use overrides)' + '; ' : '') + variables.entries.map(m, (size(m.own.?names.orValue(dyn([]))) == 0 && !has(m.own.namespaceSelector)
                    ? m.at + ': ' + 'needs names or a namespaceSelector' + '; ' : '') + (size(m.own.?reserved.orValue(dyn([]))) == 0 && size(m.own.?max.orValue(dyn([]))) == 0
                    ? m.at + ': ' + 'needs reserved or max' + '; ' : '')).join('')
  - name: memberAmounts
    expression: |-
      variables.amounts.map(h, h.hard.map(n, ((type(h.hard[n]) == string && h.hard[n].contains('%')) && !h.hard[n].trim().matches('^(100([.]0{1,3})?|[0-9]{1,2}([.][0-9]{1,3})?)%$')
                    ? h.at + '.' + n + ': ' + '"' + h.hard[n] + '" is not a percentage from 0% to 100%, such as 60% or 12.5%' + '; ' : '') + ((has(h.reserved) || (type(h.hard[n]) == string && h.hard[n].contains('%'))) && !variables.totals.exists(t, n in t.hard)
                    ? h.at + '.' + n + ': ' + 'neither hard nor an override has this key, so there is no total to take it from' + '; ' : '')).join('')).join('')
  - name: scopeForms
    expression: |-
      ('BestEffort' in variables.scopes && 'NotBestEffort' in variables.scopes
                    ? 'spec.quota.scopes' + ': ' + 'BestEffort and NotBestEffort exclude each other' + '; ' : '') + ('Terminating' in variables.scopes && 'NotTerminating' in variables.scopes
                    ? 'spec.quota.scopes' + ': ' + 'Terminating and NotTerminating exclude each other' + '; ' : '') + ('BestEffort' in variables.terms.map(t, t.scopeName) && 'NotBestEffort' in variables.terms.map(t, t.scopeName)
                    ? 'spec.quota.scopeSelector' + ': ' + 'BestEffort and NotBestEffort exclude each other' + '; ' : '') + ('Terminating' in variables.terms.map(t, t.scopeName) && 'NotTerminating' in variables.terms.map(t, t.scopeName)
                    ? 'spec.quota.scopeSelector' + ': ' + 'Terminating and NotTerminating exclude each other' + '; ' : '') + variables.terms.map(t, (t.operator != 'Exists' && !(t.scopeName in ['PriorityClass', 'VolumeAttributesClass'])
                    ? 'spec.quota.scopeSelector.matchExpressions[' + t.scopeName + ']' + '.operator' + ': ' + 'must be Exists for the scope ' + t.scopeName + '; ' : '') + ((t.operator in ['In', 'NotIn']) != (size(t.?values.orValue(dyn([]))) > 0)
                    ? 'spec.quota.scopeSelector.matchExpressions[' + t.scopeName + ']' + '.values' + ': ' + 'In and NotIn need values; Exists and DoesNotExist take none' + '; ' : '')).join('')
  - name: negativeBounds
    expression: |-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].filter(k, k < size(variables.rules)).map(k,
        [variables.rules[k]].map(r, ['spec.rules[' + string(k) + ']'].map(at,
          r.resources.map(n, [r.resources[n]].map(a, ['min', 'max', 'ratio'].filter(f, f in a).map(f, (quantity(string(a[f]).trim()).isLessThan(quantity('0'))
            ? at + '.resources.' + n + '.' + f + ': ' + string(a[f]).trim() + ' is negative' + '; ' : '')).join(''))[0]).join('')
        )[0])[0]).join('')
  - name: negativeQuota
    expression: |-
      variables.totals.map(h, h.hard.map(n, (quantity(string(h.hard[n]).trim()).isLessThan(quantity('0'))
                    ? h.at + '.' + n + ': ' + string(h.hard[n]).trim() + ' is negative' + '; ' : '')).join('')).join('')
                  + variables.amounts.map(h, h.hard.filter(n, !(type(h.hard[n]) == string && h.hard[n].contains('%'))).map(n,
                    (quantity(string(h.hard[n]).trim()).isLessThan(quantity('0'))
                    ? h.at + '.' + n + ': ' + string(h.hard[n]).trim() + ' is negative' + '; ' : '')).join('')).join('')
  - name: boundValues
    expression: |-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].filter(k, k < size(variables.rules)).map(k,
        [variables.rules[k]].map(r, ['spec.rules[' + string(k) + ']'].map(at,
          r.resources.map(n, [r.resources[n]].map(a, (has(a.min) && has(a.max) && quantity(string(a.min).trim()).isGreaterThan(quantity(string(a.max).trim()))
            ? at + '.resources.' + n + '.min' + ': ' + string(a.min).trim() + ' is greater than max ' + string(a.max).trim() + '; ' : '') + (has(a.ratio) && quantity(string(a.ratio).trim()).isLessThan(quantity('1'))
            ? at + '.resources.' + n + '.ratio' + ': ' + string(a.ratio).trim() + ' is less than 1' + '; ' : '') + (has(a.ratio) && quantity(string(a.ratio).trim()).isGreaterThan(quantity('1000'))
            ? at + '.resources.' + n + '.ratio' + ': ' + string(a.ratio).trim() + ' is greater than 1000' + '; ' : '') + (has(a.ratio) && [quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3].exists(x, x < 1e15
            && (x - double(int(x + 0.5)) > x * 1e-14 || double(int(x + 0.5)) - x > x * 1e-14))
            ? at + '.resources.' + n + '.ratio' + ': ' + string(a.ratio).trim() + ' has more than three decimals' + '; ' : ''))[0]).join('')
        )[0])[0]).join('')
  - name: quotaValues
    expression: |-
      variables.totals.map(h, h.hard.map(n, ((n in ['pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers'] || (n.contains('/') && !n.contains('kubernetes.io/')) && !n.startsWith('requests.')) && [quantity(string(h.hard[n]).trim()).asApproximateFloat() * 1.0].exists(x, x < 1e15
                    && (x - double(int(x + 0.5)) > x * 1e-14 || double(int(x + 0.5)) - x > x * 1e-14))
                    ? h.at + '.' + n + ': ' + 'must be a whole number' + '; ' : '')).join('')).join('')
                  + variables.amounts.map(h, h.hard.filter(n, !(type(h.hard[n]) == string && h.hard[n].contains('%'))).map(n,
                    ((n in ['pods', 'persistentvolumeclaims', 'resourcequotas', 'replicationcontrollers', 'secrets', 'configmaps', 'services', 'services.nodeports', 'services.loadbalancers'] || (n.contains('/') && !n.contains('kubernetes.io/')) && !n.startsWith('requests.')) && [quantity(string(h.hard[n]).trim()).asApproximateFloat() * 1.0].exists(x, x < 1e15
                    && (x - double(int(x + 0.5)) > x * 1e-14 || double(int(x + 0.5)) - x > x * 1e-14))
                    ? h.at + '.' + n + ': ' + 'must be a whole number' + '; ' : '')).join('')).join('')
  - name: faults
    expression: |-
      oldObject != null && dyn(object).spec == dyn(oldObject).spec ? ''
      : variables.tooMany + variables.tooManyOfMembers != ''
      ? variables.tooMany + variables.tooManyOfMembers
      : variables.unknownFields + variables.unknownQuotaFields != ''
      ? variables.unknownFields + variables.unknownQuotaFields
      : variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.selectorKeys + variables.podKeys + variables.memberKeys + variables.ruleForms + variables.unreadableBounds + variables.unreadableQuota + variables.quotaKeys + variables.scopedKeys + variables.overrideForms + variables.memberForms + variables.memberAmounts + variables.scopeForms != ''
      ? variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.selectorKeys + variables.podKeys + variables.memberKeys + variables.ruleForms + variables.unreadableBounds + variables.unreadableQuota + variables.quotaKeys + variables.scopedKeys + variables.overrideForms + variables.memberForms + variables.memberAmounts + variables.scopeForms
      : variables.negative + variables.negativeBounds + variables.negativeQuota != ''
      ? variables.negative + variables.negativeBounds + variables.negativeQuota
      : variables.order + variables.ratios + variables.overcommit + variables.boundValues + variables.quotaValues
  validations:
  - expression: variables.faults == ''
    reason: Invalid
    message: the policy is invalid; `resource-policy check -f` shows where
    messageExpression: |-
      variables.faults == '' ? '' : variables.faults.substring(0,
        size(variables.faults) > 1200 ? 1200 : size(variables.faults) - 2)
  - expression: |-
      dyn(object).metadata.?labels[?'resourcepolicy.dev/admission'].orValue('') != 'none'
      || has(dyn(object).metadata.deletionTimestamp)
      || ([variables.spec.?qos.orValue(dyn({}))] + variables.rules)
        .all(d, d.?action.orValue('Audit') == 'Audit')
    reason: Invalid
    message: 'metadata.labels.resourcepolicy.dev/admission: with this label no Warn or Deny would act; remove it, or use Audit'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-validation
spec:
  policyName: resource-policy-validation
  validationActions:
  - Deny
