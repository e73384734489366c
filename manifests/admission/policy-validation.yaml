# Generated from codegen/policy_validation.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-validation
spec:
  failurePolicy: Fail
  matchConstraints:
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
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || dyn(object).spec != dyn(oldObject).spec
  variables:
  - name: spec
    expression: dyn(object).spec
  - name: items
    expression: variables.spec.?limits.orValue(dyn([]))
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
  - name: podKeys
    expression: |-
      variables.spec.?qos.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
        (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.qos.exemptions[].podSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join('')
  - name: faults
    expression: |-
      variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.podKeys != ''
      ? variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.podKeys
      : variables.negative != ''
      ? variables.negative
      : variables.order + variables.ratios + variables.overcommit
  validations:
  - expression: variables.faults == ''
    reason: Invalid
    message: the policy is invalid; `resource-policy check -f` shows where
    messageExpression: |-
      variables.faults == '' ? '' : variables.faults.substring(0,
        size(variables.faults) > 1200 ? 1200 : size(variables.faults) - 2)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-validation
spec:
  policyName: resource-policy-validation
  validationActions:
  - Deny
