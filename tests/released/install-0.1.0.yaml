apiVersion: v1
kind: Namespace
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  name: resource-policy-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resourcepolicies.resourcepolicy.dev
spec:
  group: resourcepolicy.dev
  names:
    kind: ResourcePolicy
    plural: resourcepolicies
    shortNames:
    - respol
    singular: resourcepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      priority: 0
      type: string
    - jsonPath: .status.matchedNamespaces
      name: Matched
      priority: 0
      type: integer
    - jsonPath: .status.appliedNamespaces
      name: Applied
      priority: 0
      type: integer
    - jsonPath: .spec.qos.minimum
      name: Minimum
      priority: 0
      type: string
    - jsonPath: .spec.qos.action
      name: Action
      priority: 0
      type: string
    - jsonPath: .status.violatingPods
      name: Violating
      priority: 0
      type: integer
    - jsonPath: .status.atRiskWorkloads
      name: At-Risk
      priority: 0
      type: integer
    - jsonPath: .status.blockedWorkloads
      name: Blocked
      priority: 1
      type: integer
    - jsonPath: .status.conflictCount
      name: Conflicts
      priority: 1
      type: integer
    - jsonPath: .spec.priority
      name: Priority
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      priority: 0
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ResourcePolicy keeps a LimitRange in each namespace that it
          selects, and sets the lowest QoS class for their pods.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The namespaces that the policy selects, and the rules for
              them.
            properties:
              limits:
                description: The spec.limits of the LimitRange kept in each namespace.
                items:
                  description: Bounds and defaults for one type of object, exactly
                    as in a LimitRange.
                  properties:
                    default:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The limit of a container that sets none.
                      maxLength: 64
                      type: object
                    defaultRequest:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The request of a container that sets neither a
                        request nor a limit. If omitted, it is default, else max,
                        else min.
                      maxLength: 64
                      type: object
                    max:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The highest limit allowed. For Container, also
                        the default if none is set.
                      maxLength: 64
                      type: object
                    maxLimitRequestRatio:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The highest limit divided by request allowed; at
                        least 1.
                      maxLength: 64
                      type: object
                    min:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The lowest request allowed, by resource name.
                      maxLength: 64
                      type: object
                    type:
                      description: What the item applies to. Pod bounds the sum of
                        a pod's containers.
                      enum:
                      - Container
                      - Pod
                      - PersistentVolumeClaim
                      type: string
                  required:
                  - type
                  type: object
                maxItems: 3
                type: array
              namespaceSelector:
                description: The namespaces that the policy applies to; {} selects
                  all. kube-system, kube-public, kube-node-lease and resource-policy-system
                  are never selected.
                properties:
                  matchExpressions:
                    description: Conditions that must all hold.
                    items:
                      description: A condition on one label.
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: How the label relates to the values. NotIn
                            also matches a missing label.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: In and NotIn need values; Exists and DoesNotExist
                            take none.
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 1024
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values; Exists and DoesNotExist
                          take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                          && size(self.values) > 0)
                    maxItems: 64
                    type: array
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      type: string
                    description: Labels that must all be present with these values.
                    maxProperties: 64
                    type: object
                type: object
              priority:
                default: 0
                description: Of the policies with limits that select a namespace,
                  the highest priority supplies the LimitRange, then the first name.
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              qos:
                description: The lowest QoS class for pods. Every selecting policy's
                  rule applies.
                properties:
                  action:
                    default: Audit
                    description: Audit flags pods below the minimum. Warn also warns
                      whoever creates one. Deny refuses to create one.
                    enum:
                    - Audit
                    - Warn
                    - Deny
                    type: string
                  exemptions:
                    description: Pods that the minimum doesn't apply to.
                    items:
                      description: Pods that the minimum doesn't apply to. All the
                        scopes that are given must match.
                      properties:
                        expires:
                          description: When the exemption ends, such as 2027-03-31T00:00:00Z.
                          format: date-time
                          pattern: ^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                        namespaces:
                          description: Names of namespaces whose pods are exempt.
                          items:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          maxItems: 1024
                          type: array
                        podSelector:
                          description: Labels of exempt pods. Anyone who can label
                            a pod in scope can use it.
                          properties:
                            matchExpressions:
                              description: Conditions that must all hold.
                              items:
                                description: A condition on one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                      NotIn also matches a missing label.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: In and NotIn need values; Exists
                                      and DoesNotExist take none.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 1024
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                          type: object
                        reason:
                          description: Why these pods are exempt.
                          maxLength: 1024
                          type: string
                      required:
                      - reason
                      type: object
                      x-kubernetes-validations:
                      - message: 'an exemption needs a scope: namespaces, a podSelector
                          that isn''t empty, or both'
                        rule: (has(self.namespaces) && size(self.namespaces) > 0)
                          || (has(self.podSelector) && ((has(self.podSelector.matchLabels)
                          && size(self.podSelector.matchLabels) > 0) || (has(self.podSelector.matchExpressions)
                          && size(self.podSelector.matchExpressions) > 0)))
                      - message: an exemption needs a reason
                        rule: self.reason.trim() != ''
                    maxItems: 256
                    type: array
                  minimum:
                    description: 'The lowest class allowed: BestEffort < Burstable
                      < Guaranteed.'
                    enum:
                    - BestEffort
                    - Burstable
                    - Guaranteed
                    type: string
                required:
                - minimum
                type: object
            required:
            - namespaceSelector
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              appliedNamespaces:
                description: Namespaces where this policy's LimitRange is in place.
                type: integer
              atRiskWorkloads:
                description: Running workloads in its namespaces whose next pod would
                  be refused.
                type: integer
              blockedWorkloads:
                description: Workloads in its namespaces whose pods are being refused.
                type: integer
              conditions:
                description: Ready always; Reconciling and Stalled while they are
                  true.
                items:
                  description: One aspect of the policy's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      type: integer
                    reason:
                      description: The cause, as one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
              conflictCount:
                description: All conflicts, listed or not.
                type: integer
              conflicts:
                description: The first 20 conflicts, by reason and namespace.
                items:
                  description: A namespace where something else also sets limits.
                  properties:
                    message:
                      description: The effect and the fix.
                      type: string
                    name:
                      description: The other LimitRange, or the policy that won.
                      type: string
                    namespace:
                      description: The namespace.
                      type: string
                    reason:
                      description: 'NameTaken: a LimitRange of our name isn''t ours.
                        OtherLimitRange: another one applies beside ours. Overridden:
                        another policy supplies the limits.'
                      enum:
                      - NameTaken
                      - OtherLimitRange
                      - Overridden
                      type: string
                  required:
                  - namespace
                  - reason
                  - name
                  - message
                  type: object
                type: array
              exemptPods:
                description: Pods below the minimum class but exempt.
                type: integer
              matchedNamespaces:
                description: Namespaces that the policy selects.
                type: integer
              observedGeneration:
                description: The generation that it describes.
                type: integer
              violatingPods:
                description: Pods below the minimum class and not exempt.
                type: integer
              warnings:
                description: The first 20 warnings, by rule and field.
                items:
                  description: Something legal in the policy that is likely to do
                    harm.
                  properties:
                    field:
                      description: The field of the policy.
                      type: string
                    message:
                      description: The effect and the fix.
                      type: string
                    rule:
                      description: The warning's stable ID.
                      type: string
                  required:
                  - rule
                  - field
                  - message
                  type: object
                type: array
              worstWorkloads:
                description: 'Up to 20: blocked, then at risk, then violating; largest
                  first.'
                items:
                  description: A workload that needs attention.
                  properties:
                    kind:
                      description: The kind of the pods' top owner.
                      type: string
                    message:
                      description: The container, the field and the fix.
                      type: string
                    name:
                      description: The name of the pods' top owner.
                      type: string
                    namespace:
                      description: The workload's namespace.
                      type: string
                    pods:
                      description: How many pods it has; if Violating, how many are
                        below.
                      type: integer
                    state:
                      description: 'Blocked: its pods are being refused. AtRisk: its
                        next pod would be. Violating: its pods are below the minimum.'
                      enum:
                      - Blocked
                      - AtRisk
                      - Violating
                      type: string
                  required:
                  - namespace
                  - kind
                  - name
                  - state
                  - pods
                  - message
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator
  namespace: resource-policy-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator
rules:
- apiGroups:
  - resourcepolicy.dev
  resources:
  - resourcepolicies
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - limitranges
  - replicationcontrollers
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  - daemonsets
  verbs:
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  - cronjobs
  verbs:
  - list
  - watch
- apiGroups:
  - resourcepolicy.dev
  resources:
  - resourcepolicies/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - resource-policy
  resources:
  - limitranges
  verbs:
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - limitranges
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: resource-policy-operator
subjects:
- kind: ServiceAccount
  name: resource-policy-operator
  namespace: resource-policy-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: resource-policy-operator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: resource-policy-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: resource-policy-operator
    spec:
      containers:
      - args:
        - run
        - --metrics-address=:8080
        image: resource-policy-operator:0.1.0
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 20
          timeoutSeconds: 10
        name: operator
        ports:
        - containerPort: 8080
          name: metrics
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits:
            cpu: 500m
            memory: 384Mi
          requests:
            cpu: 500m
            memory: 384Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 60
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 2
          timeoutSeconds: 5
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: resource-policy-operator
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator-guard
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:resource-policy-system:resource-policy-operator'
    name: is-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - limitranges
  validations:
  - expression: '!variables.isPod || dyn(object).spec == dyn(oldObject).spec'
    message: the operator may not change a pod's spec
    reason: Forbidden
  - expression: |-
      !variables.isPod
      || ['finalizers', 'ownerReferences', 'generateName'].all(f,
        variables.before[?f] == variables.after[?f])
      && [['labels', 'resourcepolicy.dev/qos-violation'],
          ['annotations', 'resourcepolicy.dev/qos-reason']].all(ours,
        [variables.before, variables.after].all(side, side[?ours[0]].orValue(dyn({})).all(k,
          k == ours[1] || variables.before[?ours[0]][?k] == variables.after[?ours[0]][?k])))
    message: the operator may change only its own label and annotation on a pod
    reason: Forbidden
  - expression: |-
      variables.isPod
      || (object == null ? variables.before : variables.after).name == 'resource-policy'
    message: the operator may write only LimitRanges named resource-policy
    reason: Forbidden
  - expression: |-
      variables.isPod || oldObject == null
      || variables.before.?labels[?'app.kubernetes.io/managed-by'].orValue('')
        == 'resource-policy-operator'
      || variables.before.?ownerReferences.orValue(dyn([])).exists(o,
        o.kind == 'ResourcePolicy' && o.apiVersion.startsWith('resourcepolicy.dev/'))
    message: the operator may not change a LimitRange that is not its own
    reason: Forbidden
  - expression: |-
      variables.isPod || object == null || !(request.namespace in
        ['kube-node-lease', 'kube-public', 'kube-system', 'resource-policy-system'])
    message: the operator may not set limits in a protected namespace
    reason: Forbidden
  variables:
  - expression: request.resource.resource == 'pods'
    name: isPod
  - expression: dyn(oldObject).metadata
    name: before
  - expression: dyn(object).metadata
    name: after
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-qos-deny
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: |-
      params.spec.?qos.?action.orValue('') == 'Deny' && (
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
    name: below-the-minimum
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
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  paramKind:
    apiVersion: resourcepolicy.dev/v1alpha1
    kind: ResourcePolicy
  validations:
  - expression: '!variables.applies'
    message: the pod's QoS class is below the minimum of a ResourcePolicy
    messageExpression: |-
      !variables.applies ? '' :
      'Pod is ' + variables.found + '; policy "' + params.metadata.name
      + '" requires ' + params.spec.qos.minimum + ': ' + variables.title + ': '
      + variables.fix
      + (params.spec.qos.minimum == 'Guaranteed' && size(variables.offenders) > 1
        ? ' (and ' + string(size(variables.offenders) - 1) + ' more)' : '')
    reason: Forbidden
  variables:
  - expression: dyn(namespaceObject.metadata).?labels.orValue(dyn({}))
    name: namespaceLabels
  - expression: dyn(object.metadata).?labels.orValue(dyn({}))
    name: podLabels
  - expression: |-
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
    name: applies
  - expression: |-
      (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .exists(c, ['cpu', 'memory'].exists(r,
          [c.?resources.?requests[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))
          || [c.?resources.?limits[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))))
      ? 'Burstable' : 'BestEffort'
    name: found
  - expression: |-
      params.spec.qos.minimum == 'Burstable' && !has(dyn(object.spec).resources)
      ? dyn(object.spec).containers
      : (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .filter(c, !['cpu', 'memory'].all(r,
          [[c.?resources.?requests[?r].orValue('0'), c.?resources.?limits[?r].orValue('0')]].all(p,
          p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
          && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0))))
    name: offenders
  - expression: |-
      [variables.offenders[0]].map(c, !has(c.name) ? 'pod-level resources'
        : (!dyn(object.spec).?initContainers.orValue(dyn([])).exists(i, i.name == c.name)
          ? 'container' : c.?restartPolicy.orValue('') == 'Always'
          ? 'sidecar' : 'init container') + ' "' + c.name + '"')[0]
    name: title
  - expression: |-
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
    name: fix
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-qos-warn
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: |-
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
    name: below-the-minimum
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
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  paramKind:
    apiVersion: resourcepolicy.dev/v1alpha1
    kind: ResourcePolicy
  validations:
  - expression: '!variables.applies'
    message: the pod's QoS class is below the minimum of a ResourcePolicy
    messageExpression: |-
      !variables.applies ? '' :
      'Pod is ' + variables.found + '; policy "' + params.metadata.name
      + '" requires ' + params.spec.qos.minimum + ': ' + variables.title + ': '
      + variables.fix
      + (params.spec.qos.minimum == 'Guaranteed' && size(variables.offenders) > 1
        ? ' (and ' + string(size(variables.offenders) - 1) + ' more)' : '')
    reason: Forbidden
  variables:
  - expression: dyn(namespaceObject.metadata).?labels.orValue(dyn({}))
    name: namespaceLabels
  - expression: dyn(object.metadata).?labels.orValue(dyn({}))
    name: podLabels
  - expression: |-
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
    name: applies
  - expression: |-
      (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .exists(c, ['cpu', 'memory'].exists(r,
          [c.?resources.?requests[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))
          || [c.?resources.?limits[?r].orValue('0')].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))))
      ? 'Burstable' : 'BestEffort'
    name: found
  - expression: |-
      params.spec.qos.minimum == 'Burstable' && !has(dyn(object.spec).resources)
      ? dyn(object.spec).containers
      : (has(dyn(object.spec).resources) ? [dyn(object.spec)] : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)
        .filter(c, !['cpu', 'memory'].all(r,
          [[c.?resources.?requests[?r].orValue('0'), c.?resources.?limits[?r].orValue('0')]].all(p,
          p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
          && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0))))
    name: offenders
  - expression: |-
      [variables.offenders[0]].map(c, !has(c.name) ? 'pod-level resources'
        : (!dyn(object.spec).?initContainers.orValue(dyn([])).exists(i, i.name == c.name)
          ? 'container' : c.?restartPolicy.orValue('') == 'Always'
          ? 'sidecar' : 'init container') + ' "' + c.name + '"')[0]
    name: title
  - expression: |-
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
    name: fix
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-validation
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || dyn(object).spec != dyn(oldObject).spec
    name: spec-changes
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
  validations:
  - expression: variables.faults == ''
    message: the policy is invalid; `resource-policy check -f` shows where
    messageExpression: |-
      variables.faults == '' ? '' : variables.faults.substring(0,
        size(variables.faults) > 1200 ? 1200 : size(variables.faults) - 2)
    reason: Invalid
  variables:
  - expression: dyn(object).spec
    name: spec
  - expression: variables.spec.?limits.orValue(dyn([]))
    name: items
  - expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'].map(f, i[?f].orValue(dyn({})).map(n,
            (!(type(i[f][n]) in [dyn(string), dyn(int), dyn(double)]
            && size(string(i[f][n]).trim()) <= 64
            && !string(i[f][n]).trim().matches('[eE][-+]?[0-9]{3}') && isQuantity(string(i[f][n]).trim()))
            ? at + '.' + f + '.' + n + ': ' + (type(i[f][n]) == string ? '"' + i[f][n] + '"' : 'the value')
              + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)' + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
    name: unreadable
  - expression: |-
      [0, 1, 2].filter(k, k < size(variables.items)).map(k,
        [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
          ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'].map(f, i[?f].orValue(dyn({})).map(n,
            (quantity(string(i[f][n]).trim()).isLessThan(quantity('0'))
            ? at + '.' + f + '.' + n + ': ' + string(i[f][n]).trim() + ' is negative' + '; ' : '')).join('')).join('')
        )[0])[0]).join('')
    name: negative
  - expression: |-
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
    name: names
  - expression: |-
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
    name: types
  - expression: |-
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
    name: order
  - expression: |-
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
    name: ratios
  - expression: |-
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
    name: overcommit
  - expression: |-
      (variables.spec.namespaceSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + variables.spec.namespaceSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.namespaceSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')
    name: namespaceKeys
  - expression: |-
      variables.spec.?qos.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
        (e.podSelector.?matchLabels.orValue(dyn({})).map(k, k)
          + e.podSelector.?matchExpressions.orValue(dyn([])).map(t, t.key))
        .filter(k, !(k.indexOf('/') <= 253 && k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))
        .map(k, 'spec.qos.exemptions[].podSelector: "' + k + '" is not a label key, such as tier or example.com/tier; ')
        .join('')).join('')
    name: podKeys
  - expression: |-
      variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.podKeys != ''
      ? variables.unreadable + variables.names + variables.types + variables.namespaceKeys + variables.podKeys
      : variables.negative != ''
      ? variables.negative
      : variables.order + variables.ratios + variables.overcommit
    name: faults
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-operator-guard
spec:
  policyName: resource-policy-operator-guard
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-qos-deny
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: resource-policy-qos-deny
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-qos-warn
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: resource-policy-qos-warn
  validationActions:
  - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/name: resource-policy-operator
  name: resource-policy-validation
spec:
  policyName: resource-policy-validation
  validationActions:
  - Deny
