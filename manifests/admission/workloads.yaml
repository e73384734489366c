# Generated from codegen/workload_warning.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-workloads
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: resourcepolicy.dev/v1alpha1
    kind: AppliedResourcePolicy
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - deployments
      - statefulsets
      - daemonsets
      scope: '*'
    - apiGroups:
      - batch
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - jobs
      - cronjobs
      scope: '*'
  matchConditions:
  - name: defaults-are-known
    expression: '!has(params.spec.otherLimitRanges)'
  - name: not-a-controller
    expression: |-
      request.userInfo.username != 'system:kube-controller-manager'
      && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
  variables:
  - name: template
    expression: '(request.kind.kind == ''CronJob'' ? dyn(object).spec.jobTemplate.spec : dyn(object).spec).template'
  - name: spec
    expression: variables.template.spec
  - name: labels
    expression: variables.template.?metadata.?labels.orValue(dyn({}))
  - name: added
    expression: '{''Deployment'': [''pod-template-hash''], ''Rollout'': [''rollouts-pod-template-hash''], ''DaemonSet'': [''controller-revision-hash'', ''pod-template-generation''], ''StatefulSet'': [''controller-revision-hash'', ''statefulset.kubernetes.io/pod-name'', ''apps.kubernetes.io/pod-index''], ''Job'': [''job-name'', ''batch.kubernetes.io/job-name'', ''controller-uid'', ''batch.kubernetes.io/controller-uid'', ''batch.kubernetes.io/job-completion-index''], ''CronJob'': [''job-name'', ''batch.kubernetes.io/job-name'', ''controller-uid'', ''batch.kubernetes.io/controller-uid'', ''batch.kubernetes.io/job-completion-index'']}[request.kind.kind]'
  - name: range
    expression: (params.spec.?limits.orValue(dyn([])).filter(i, i.type == 'Container') + [dyn({})])[0]
  - name: parts
    expression: |-
      variables.spec.?initContainers.orValue(dyn([])).map(c,
                    dyn({'name': dyn(c.name), 'role': dyn(c.?restartPolicy.orValue('') == 'Always' ? 'sidecar' : 'init container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))}))
                  + variables.spec.containers.map(c, dyn({'name': dyn(c.name), 'role': dyn('container'), 'q': dyn(c.?resources.?requests.orValue(dyn({}))),
                    'l': dyn(c.?resources.?limits.orValue(dyn({})))}))
  - name: bounded
    expression: |-
      (variables.range.?default.orValue(dyn({})).filter(n, true) + variables.range.?min.orValue(dyn({})).filter(n, true && !variables.range.?default[?n].hasValue()) + variables.range.?max.orValue(dyn({})).filter(n, true && !variables.range.?default[?n].hasValue() && !variables.range.?min[?n].hasValue()) + variables.range.?maxLimitRequestRatio.orValue(dyn({})).filter(n, true && !variables.range.?default[?n].hasValue() && !variables.range.?min[?n].hasValue() && !variables.range.?max[?n].hasValue())).map(n, dyn({'name': dyn(n), 'default': dyn(variables.range.?default[?n].orValue('')), 'min': dyn(variables.range.?min[?n].orValue('')), 'max': dyn(variables.range.?max[?n].orValue('')), 'ratio': dyn(variables.range.?maxLimitRequestRatio[?n].orValue('')),
                    'limit': dyn(variables.range.?maxLimitRequestRatio[?n].hasValue()),
                    'equal': dyn(false), 'forbidden': dyn(false)}))
  - name: outOfBounds
    expression: |-
      variables.parts.map(p, [variables.bounded.map(s, [s.name].map(n, [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].map(v,
          [s.default != '' && !(n in p.l) && quantity(v[0]).isGreaterThan(quantity(s.default)) ? n + ' request ' + v[0] + ' is above the default limit ' + s.default + ' of LimitRange "resource-policy"'
              : s.min != '' && quantity(s.min).isGreaterThan(quantity(v[0])) ? n + ' request ' + v[0] + ' is below the minimum ' + s.min + ' of LimitRange "resource-policy"'
              : s.min != '' && quantity(s.min).isGreaterThan(quantity(v[1])) && (n in p.l || s.default != '') ? n + ' limit ' + v[1] + ' is below the minimum ' + s.min + ' of LimitRange "resource-policy"'
              : s.max != '' && quantity(v[1]).isGreaterThan(quantity(s.max)) && (n in p.l || s.default != '') ? n + ' limit ' + v[1] + ' is above the maximum ' + s.max + ' of LimitRange "resource-policy"'
              : s.max != '' && quantity(v[0]).isGreaterThan(quantity(s.max)) ? n + ' request ' + v[0] + ' is above the maximum ' + s.max + ' of LimitRange "resource-policy"'
              : s.ratio != '' && (v[0] == '0' || v[1] == '0') ? 'no ' + n + ' request or limit above 0, which' + ' the maximum limit-to-request ratio ' + string(quantity(s.ratio).asApproximateFloat()) + ' of LimitRange "resource-policy"' + ' needs' : ''].map(fault, fault != '' ? fault + '; ' + [[v[0], (quantity(v[0]).isGreaterThan(quantity(v[1])) ? v[0] : v[1])].map(x, s.min != '' && quantity(s.min).isGreaterThan(quantity(x)) ? s.min
              : s.max != '' && quantity(x).isGreaterThan(quantity(s.max)) ? s.max : x).map(x, quantity(x).isGreaterThan(quantity(variables.range.?max[?n].orValue(x))) ? variables.range.?max[?n].value() : x)].map(t,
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
                + 'set the request to ' + (v[0] == '0' ? 'what it needs' + span : t[0]))[0])[0]
            : s.ratio != ''
              && quantity(v[1]).asApproximateFloat() > quantity(v[0]).asApproximateFloat() * quantity(s.ratio).asApproximateFloat() * 1.000000001
            ? n + ' limit ' + v[1] + ' and request ' + v[0] + ' are above' + ' the maximum limit-to-request ratio ' + string(quantity(s.ratio).asApproximateFloat()) + ' of LimitRange "resource-policy"'
              + '; raise the request to the limit divided by ' + string(quantity(s.ratio).asApproximateFloat())
            : '')[0])[0])[0]).filter(words, words != '')]
        .map(all, size(all) == 0 ? '' : (p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"') + ': ' + all.min())[0]).filter(words, words != '')
  - name: overPodMax
    expression: |-
      has(variables.spec.resources) ? [] : params.spec.?limits.orValue(dyn([])).filter(i, i.type == 'Pod').map(i,
        i.?max.orValue(dyn({}))
        .filter(n, (variables.parts.filter(p, p.role != 'init container').map(p, quantity(p.l[?n].or(variables.range.?default[?n]).orValue('0')).asApproximateFloat()) + [0.0]).sum()
          > quantity(i.max[n]).asApproximateFloat() * 1.000000001)
        .map(n, 'the ' + n + ' limits of its containers add up to more than the maximum '
          + i.max[n] + ' per Pod' + ' of LimitRange "resource-policy"' + '; lower them').join('. ')).filter(w, w != '')
  - name: claims
    expression: |-
      params.spec.?limits.orValue(dyn([])).filter(i, i.type == 'PersistentVolumeClaim').map(i,
        dyn(object).spec.?volumeClaimTemplates.orValue(dyn([]))
        .map(c, i.?max.?storage.hasValue() && quantity(c.?spec.?resources.?requests.?storage.orValue('0')).isGreaterThan(quantity(i.max.storage))
          ? 'claim "' + c.metadata.name + '": storage is above the maximum ' + i.max.storage
            + ' of LimitRange "resource-policy"' + '; request ' + i.max.storage + ' or less'
          : i.?min.?storage.hasValue() && quantity(i.min.storage).isGreaterThan(quantity(c.?spec.?resources.?requests.?storage.orValue('0')))
          ? 'claim "' + c.metadata.name + '": storage is below the minimum ' + i.min.storage
            + ' of LimitRange "resource-policy"' + '; request ' + i.min.storage + ' or more' : '')
        .filter(w, w != '').join('. ')).filter(w, w != '')
  - name: refusals
    expression: variables.outOfBounds + variables.overPodMax + variables.claims
  - name: uneven
    expression: |-
      variables.parts.filter(p, !['cpu', 'memory'].all(n,
                    [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].all(v, v[1] != '0' && (v[0] == v[1] || quantity(v[0]).compareTo(quantity(v[1])) == 0))))
  - name: minimums
    expression: |-
      params.spec.?minimums.orValue(dyn([])).filter(m, m.action != 'Audit' && !has(variables.spec.resources)
      && (!has(m.podSelector) || !(m.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
        + m.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key)).exists(k,
          k in variables.added) && (!has(m.podSelector.matchLabels) || m.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == m.podSelector.matchLabels[k]))
      && (!has(m.podSelector.matchExpressions) || m.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
      && !m.?exemptions.orValue(dyn([])).exists(e, !has(e.podSelector)
        || (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
        + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key)).exists(k,
          k in variables.added)
          || (!has(e.podSelector.matchLabels) || e.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == e.podSelector.matchLabels[k]))
      && (!has(e.podSelector.matchExpressions) || e.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
        && (m.minimum == 'Guaranteed' ? size(variables.uneven) > 0
          : m.minimum == 'Burstable' && !variables.parts.exists(p, ['cpu', 'memory'].exists(n,
        p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0') != '0' || p.l[?n].or(variables.range.?default[?n]).orValue('0') != '0'))))
  - name: rules
    expression: |-
      params.spec.?rules.orValue(dyn([])).filter(r, r.action != 'Audit' && !has(variables.spec.resources)
      && (!has(r.podSelector) || !(r.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
        + r.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key)).exists(k,
          k in variables.added) && (!has(r.podSelector.matchLabels) || r.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == r.podSelector.matchLabels[k]))
      && (!has(r.podSelector.matchExpressions) || r.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
      && !r.?exemptions.orValue(dyn([])).exists(e, !has(e.podSelector)
        || (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
        + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key)).exists(k,
          k in variables.added)
          || (!has(e.podSelector.matchLabels) || e.podSelector.matchLabels.all(k,
          k in variables.labels && variables.labels[k] == e.podSelector.matchLabels[k]))
      && (!has(e.podSelector.matchExpressions) || e.podSelector.matchExpressions.all(t,
          (t.key in variables.labels
            && (t.operator in ['Exists', 'DoesNotExist'] || variables.labels[t.key] in t.values))
          == (t.operator in ['In', 'Exists']))))
        && [(has(r.exceptContainers) ? variables.parts.filter(p, !(p.name in r.exceptContainers)) : variables.parts)].exists(judged, r.resources.exists(n,
        [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).exists(s, judged.exists(p, [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && '0' == '0')
          || (v[1] == '0' && s.limit && p.name != '' && '0' == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : '0') == (v[1] != '0' ? v[1] : '0') || quantity((v[0] != '0' ? v[0] : '0')).compareTo(quantity((v[1] != '0' ? v[1] : '0'))) == 0))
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
            : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio))))))))
  validations:
  - expression: size(variables.refusals) == 0
    message: its pods would violate a ResourcePolicy; `resource-policy explain` says how
    messageExpression: |-
      size(variables.refusals) == 0 ? '' : 'Its pods will be refused: ' + [0, 1, 2].filter(i, i < size(variables.refusals))
      .map(i, variables.refusals[i]).map(words, words).join('. ') + (size(variables.refusals) > 3 ? ' (and ' + string(size(variables.refusals) - 3) + ' more)' : '')
  - expression: size(variables.minimums) == 0
    message: its pods would violate a ResourcePolicy; `resource-policy explain` says how
    messageExpression: |-
      size(variables.minimums) == 0 ? '' : '' + [0, 1, 2].filter(i, i < size(variables.minimums))
      .map(i, variables.minimums[i]).map(m, (m.action == 'Deny' ? 'Its pods will be refused: each ' : 'Each of its pods ') + 'is ' + (variables.parts.exists(p, ['cpu', 'memory'].exists(n,
        p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0') != '0' || p.l[?n].or(variables.range.?default[?n]).orValue('0') != '0')) ? 'Burstable' : 'BestEffort')
      + '; policy "' + m.policy + '" requires ' + m.minimum + ': '
      + [(m.minimum == 'Guaranteed' ? variables.uneven
        : variables.parts.filter(p, p.role in ['pod', 'container']))[0]].map(p, (p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"'))[0]
      + ': ' + [variables.uneven[0]].map(p, p.name == '' && size(p.q) + size(p.l) == 0
        ? "spec.resources is empty, which hides the containers' resources; remove it"
        : m.minimum == 'Burstable' ? 'no cpu or memory request above 0; set one'
        : ['cpu', 'memory'].filter(n, ![[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].all(v, v[1] != '0' && (v[0] == v[1] || quantity(v[0]).compareTo(quantity(v[1])) == 0))).map(n, [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].map(v, v[1] != '0'
          ? n + ' request ' + v[0] + ' differs from limit ' + v[1] + '; set both to '
            + [(quantity(v[0]).isGreaterThan(quantity(v[1])) ? v[0] : v[1])].map(x, quantity(x).isGreaterThan(quantity(variables.range.?max[?n].orValue(x))) ? variables.range.?max[?n].value() : x)[0]
          : 'no ' + n + ' limit; set the request and the limit' + ' to the most that it needs'
            + (v[0] == '0' ? '' : ', at least ' + v[0]))[0]).join('; '))[0]
      + (m.minimum == 'Guaranteed' && size(variables.uneven) > 1
        ? ' (and ' + string(size(variables.uneven) - 1) + ' more)' : '')).join('. ') + (size(variables.minimums) > 3 ? ' (and ' + string(size(variables.minimums) - 3) + ' more)' : '')
  - expression: size(variables.rules) == 0
    message: its pods would violate a ResourcePolicy; `resource-policy explain` says how
    messageExpression: |-
      size(variables.rules) == 0 ? '' : '' + [0, 1, 2].filter(i, i < size(variables.rules))
      .map(i, variables.rules[i]).map(r, (r.action == 'Deny' ? 'Its pods will be refused: each ' : 'Each of its pods ') + 'breaks rule "' + r.name + '" of policy "' + r.policy + '": '
      + [(has(r.exceptContainers) ? variables.parts.filter(p, !(p.name in r.exceptContainers)) : variables.parts)].map(judged, r.resources.map(n, [r.resources[n]].map(a, dyn({
          'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
          'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
          'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
          'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
          'min': dyn(has(a.min) ? string(a.min).trim() : ''), 'max': dyn(has(a.max) ? string(a.max).trim() : ''),
          'ratio': dyn(!has(a.ratio) ? 0
            : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))})).map(s,
        [judged.filter(p, [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].exists(v, (size(v[0]) > 64 || size(v[1]) > 64)
          || (v[0] == '0' && s.request && p.name != '' && '0' == '0')
          || (v[1] == '0' && s.limit && p.name != '' && '0' == '0')
          || (s.forbidden && v[1] != '0')
          || (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : '0') == (v[1] != '0' ? v[1] : '0') || quantity((v[0] != '0' ? v[0] : '0')).compareTo(quantity((v[1] != '0' ? v[1] : '0'))) == 0))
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
          : [bad[0]].map(p, (p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"') + ': ' + [[p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0'), p.l[?n].or(variables.range.?default[?n]).orValue('0')]].map(v, (size(v[0]) > 64 || size(v[1]) > 64)
            ? 'a ' + n + ' value is longer than 64 characters; round it'
            : [[[v[0], (quantity(v[0]).isGreaterThan(quantity(v[1])) ? v[0] : v[1])].map(x, s.min != '' && quantity(s.min).isGreaterThan(quantity(x)) ? s.min
          : s.max != '' && quantity(x).isGreaterThan(quantity(s.max)) ? s.max : x).map(x, quantity(x).isGreaterThan(quantity(variables.range.?max[?n].orValue(x))) ? variables.range.?max[?n].value() : x)].map(t,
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
            + 'set the request to ' + (v[0] == '0' ? 'what it needs' + span : t[0]))[0])[0]].map(fix, (v[0] == '0' && s.request && p.name != '' && '0' == '0') ? 'no ' + n + ' request; ' + fix
            : (v[1] == '0' && s.limit && p.name != '' && '0' == '0') ? 'no ' + n + ' limit; ' + fix
            : (s.forbidden && v[1] != '0') ? n + ' limit ' + v[1] + ' is forbidden; ' + fix
            : (s.equal && (p.name == '' ? v[1] != '0' : v[0] != '0' || v[1] != '0') && !((v[0] != '0' ? v[0] : '0') == (v[1] != '0' ? v[1] : '0') || quantity((v[0] != '0' ? v[0] : '0')).compareTo(quantity((v[1] != '0' ? v[1] : '0'))) == 0)) ? n + ' request ' + (v[0] != '0' ? v[0] : '0') + ' differs from limit ' + (v[1] != '0' ? v[1] : '0') + '; ' + fix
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
        .filter(words, words != '').min())[0]).join('. ') + (size(variables.rules) > 3 ? ' (and ' + string(size(variables.rules) - 3) + ' more)' : '')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resource-policy-workloads
spec:
  policyName: resource-policy-workloads
  validationActions:
  - Warn
  paramRef:
    name: resource-policy
    parameterNotFoundAction: Allow
