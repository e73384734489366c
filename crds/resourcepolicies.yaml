# Generated from operator/resource_policy/api/ by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepolicies.resourcepolicy.dev
spec:
  group: resourcepolicy.dev
  scope: Cluster
  names:
    kind: ResourcePolicy
    plural: resourcepolicies
    singular: resourcepolicy
    shortNames:
    - respol
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Matched
      type: integer
      jsonPath: .status.matchedNamespaces
      priority: 0
    - name: Applied
      type: integer
      jsonPath: .status.appliedNamespaces
      priority: 0
    - name: Minimum
      type: string
      jsonPath: .spec.qos.minimum
      priority: 0
    - name: Action
      type: string
      jsonPath: .spec.qos.action
      priority: 0
    - name: Violating
      type: integer
      jsonPath: .status.violatingPods
      priority: 0
    - name: At-Risk
      type: integer
      jsonPath: .status.atRiskWorkloads
      priority: 0
    - name: Blocked
      type: integer
      jsonPath: .status.blockedWorkloads
      priority: 1
    - name: Conflicts
      type: integer
      jsonPath: .status.conflictCount
      priority: 1
    - name: Priority
      type: integer
      jsonPath: .spec.priority
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: A ResourcePolicy keeps a LimitRange in each namespace that it selects, and sets the
          lowest QoS class for their pods.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The namespaces that the policy selects, and the rules for them.
            properties:
              namespaceSelector:
                properties:
                  matchLabels:
                    description: Labels that must all be present with these values.
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      type: string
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
                          description: How the label relates to the values. NotIn also matches a missing
                            label.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: In and NotIn need values; Exists and DoesNotExist take none.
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
                      - message: In and NotIn need values; Exists and DoesNotExist take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                          > 0)
                    maxItems: 64
                    type: array
                type: object
                description: The namespaces that the policy applies to; {} selects all. kube-system, kube-public,
                  kube-node-lease and resource-policy-system are never selected.
              priority:
                default: 0
                description: Of the policies with limits that select a namespace, the highest priority
                  supplies the LimitRange, then the first name.
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              limits:
                description: The spec.limits of the LimitRange kept in each namespace.
                items:
                  description: Bounds and defaults for one type of object, exactly as in a LimitRange.
                  properties:
                    type:
                      description: What the item applies to. Pod bounds the sum of a pod's containers.
                      enum:
                      - Container
                      - Pod
                      - PersistentVolumeClaim
                      type: string
                    min:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The lowest request allowed, by resource name.
                      maxLength: 64
                      type: object
                    max:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The highest limit allowed. For Container, also the default if none
                        is set.
                      maxLength: 64
                      type: object
                    default:
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      maxLength: 64
                      description: The limit of a container that sets none.
                    defaultRequest:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The request of a container that sets neither a request nor a limit.
                        If omitted, it is default, else max, else min.
                      maxLength: 64
                      type: object
                    maxLimitRequestRatio:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: The highest limit divided by request allowed; at least 1.
                      maxLength: 64
                      type: object
                  required:
                  - type
                  type: object
                maxItems: 3
                type: array
              qos:
                properties:
                  minimum:
                    description: 'The lowest class allowed: BestEffort < Burstable < Guaranteed.'
                    enum:
                    - BestEffort
                    - Burstable
                    - Guaranteed
                    type: string
                  action:
                    default: Audit
                    description: Audit flags pods below the minimum. Warn also warns whoever creates one.
                      Deny refuses to create one.
                    enum:
                    - Audit
                    - Warn
                    - Deny
                    type: string
                  exemptions:
                    description: Pods that the minimum doesn't apply to.
                    items:
                      description: Pods that the minimum doesn't apply to. All the scopes that are given
                        must match.
                      properties:
                        namespaces:
                          description: Names of namespaces whose pods are exempt.
                          items:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          maxItems: 1024
                          type: array
                        podSelector:
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              additionalProperties:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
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
                                    description: How the label relates to the values. NotIn also matches
                                      a missing label.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: In and NotIn need values; Exists and DoesNotExist take
                                      none.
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
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 64
                              type: array
                          type: object
                          description: Labels of exempt pods. Anyone who can label a pod in scope can
                            use it.
                        reason:
                          description: Why these pods are exempt.
                          maxLength: 1024
                          type: string
                        expires:
                          format: date-time
                          pattern: ^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                          description: When the exemption ends, such as 2027-03-31T00:00:00Z.
                      required:
                      - reason
                      type: object
                      x-kubernetes-validations:
                      - message: 'an exemption needs a scope: namespaces, a podSelector that isn''t empty,
                          or both'
                        rule: (has(self.namespaces) && size(self.namespaces) > 0) || (has(self.podSelector)
                          && ((has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels)
                          > 0) || (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions)
                          > 0)))
                      - message: an exemption needs a reason
                        rule: self.reason.trim() != ''
                    maxItems: 256
                    type: array
                required:
                - minimum
                type: object
                description: The lowest QoS class for pods. Every selecting policy's rule applies.
            required:
            - namespaceSelector
            type: object
          status:
            description: What the operator last observed.
            properties:
              observedGeneration:
                type: integer
                description: The generation that it describes.
              conditions:
                description: Ready always; Reconciling and Stalled while they are true.
                items:
                  description: One aspect of the policy's state.
                  properties:
                    type:
                      description: Ready, Reconciling or Stalled.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      type: integer
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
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
              matchedNamespaces:
                type: integer
                description: Namespaces that the policy selects.
              appliedNamespaces:
                type: integer
                description: Namespaces where this policy's LimitRange is in place.
              violatingPods:
                type: integer
                description: Pods below the minimum class and not exempt.
              exemptPods:
                type: integer
                description: Pods below the minimum class but exempt.
              atRiskWorkloads:
                type: integer
                description: Running workloads in its namespaces whose next pod would be refused.
              blockedWorkloads:
                type: integer
                description: Workloads in its namespaces whose pods are being refused.
              conflictCount:
                type: integer
                description: All conflicts, listed or not.
              conflicts:
                description: The first 20 conflicts, by reason and namespace.
                items:
                  description: A namespace where something else also sets limits.
                  properties:
                    namespace:
                      description: The namespace.
                      type: string
                    reason:
                      description: 'NameTaken: a LimitRange of our name isn''t ours. OtherLimitRange:
                        another one applies beside ours. Overridden: another policy supplies the limits.'
                      enum:
                      - NameTaken
                      - OtherLimitRange
                      - Overridden
                      type: string
                    name:
                      description: The other LimitRange, or the policy that won.
                      type: string
                    message:
                      description: The effect and the fix.
                      type: string
                  required:
                  - namespace
                  - reason
                  - name
                  - message
                  type: object
                type: array
              warnings:
                description: The first 20 warnings, by rule and field.
                items:
                  description: Something legal in the policy that is likely to do harm.
                  properties:
                    rule:
                      description: The warning's stable ID.
                      type: string
                    field:
                      description: The field of the policy.
                      type: string
                    message:
                      description: The effect and the fix.
                      type: string
                  required:
                  - rule
                  - field
                  - message
                  type: object
                type: array
              worstWorkloads:
                description: 'Up to 20: blocked, then at risk, then violating; largest first.'
                items:
                  description: A workload that needs attention.
                  properties:
                    namespace:
                      description: The workload's namespace.
                      type: string
                    kind:
                      description: The kind of the pods' top owner.
                      type: string
                    name:
                      description: The name of the pods' top owner.
                      type: string
                    state:
                      description: 'Blocked: its pods are being refused. AtRisk: its next pod would be.
                        Violating: its pods are below the minimum.'
                      enum:
                      - Blocked
                      - AtRisk
                      - Violating
                      type: string
                    pods:
                      description: How many pods it has; if Violating, how many are below.
                      type: integer
                    message:
                      description: The container, the field and the fix.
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
            default:
              observedGeneration: -1
