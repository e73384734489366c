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
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Matched
      type: integer
      jsonPath: .status.matchedNamespaces
    - name: Applied
      type: integer
      jsonPath: .status.readyNamespaces
    - name: Minimum
      type: string
      jsonPath: .spec.qos.minimum
    - name: Action
      type: string
      jsonPath: .status.action
    - name: Violating
      type: integer
      jsonPath: .status.violatingPods
    - name: At-Risk
      type: integer
      jsonPath: .status.atRiskWorkloads
    - name: Blocked
      type: integer
      jsonPath: .status.blockedWorkloads
    - name: Quota-Blocked
      type: integer
      jsonPath: .status.quotaBlockedWorkloads
    - name: Quota-At-Risk
      type: integer
      jsonPath: .status.quotaAtRiskWorkloads
      priority: 1
    - name: Minimum-Action
      type: string
      jsonPath: .spec.qos.action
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
    schema:
      openAPIV3Schema:
        type: object
        description: A ResourcePolicy keeps a LimitRange and a ResourceQuota in each namespace that it selects, and sets the lowest QoS class and the rules for their pods.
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
                          description: How the label relates to the values. NotIn also matches a missing label.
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
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                type: object
                description: The namespaces that the policy applies to; {} selects all. kube-system, kube-public, kube-node-lease and resource-policy-system are never selected.
                x-kubernetes-preserve-unknown-fields: true
              priority:
                default: 0
                description: Of the policies with limits that select a namespace, the highest priority supplies the LimitRange, then the first name. The quota is won in the same way.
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
                      description: The highest limit allowed. For Container, also the default if none is set.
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
                      description: The request of a container that sets neither a request nor a limit. If omitted, it is default, else max, else min.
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
                  x-kubernetes-preserve-unknown-fields: true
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
                    description: Audit flags pods below the minimum. Warn also warns whoever creates one. Deny refuses to create one.
                    enum:
                    - Audit
                    - Warn
                    - Deny
                    type: string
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
                              description: How the label relates to the values. NotIn also matches a missing label.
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
                            rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 64
                        type: array
                    type: object
                    description: The pods that the minimum applies to; all by default.
                    x-kubernetes-preserve-unknown-fields: true
                  exemptions:
                    description: Pods that the minimum doesn't apply to.
                    items:
                      description: Pods that a minimum or a rule doesn't apply to. All the scopes that are given must match.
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
                                    description: How the label relates to the values. NotIn also matches a missing label.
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
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 64
                              type: array
                          type: object
                          description: Labels of exempt pods. Anyone who can label a pod in scope can use it.
                          x-kubernetes-preserve-unknown-fields: true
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
                      - message: 'an exemption needs a scope: namespaces, a podSelector that isn''t empty, or both'
                        rule: (has(self.namespaces) && size(self.namespaces) > 0) || (has(self.podSelector) && ((has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0) || (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)))
                      - message: an exemption needs a reason
                        rule: self.reason.trim() != ''
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 256
                    type: array
                required:
                - minimum
                type: object
                description: The lowest QoS class for pods. Every selecting policy's rule applies.
                x-kubernetes-preserve-unknown-fields: true
              rules:
                description: What containers' requests and limits must be like. Every selecting policy's rules apply.
                items:
                  description: What every container of some pods must meet, after all defaults.
                  properties:
                    name:
                      description: A DNS label, unique in the policy.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    action:
                      default: Audit
                      description: Audit flags pods that break it. Warn also warns whoever creates one. Deny refuses to create one, or to resize one so that it breaks the rule.
                      enum:
                      - Audit
                      - Warn
                      - Deny
                      type: string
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
                                description: How the label relates to the values. NotIn also matches a missing label.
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
                              rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            x-kubernetes-preserve-unknown-fields: true
                          maxItems: 64
                          type: array
                      type: object
                      description: The pods that it applies to; all by default.
                      x-kubernetes-preserve-unknown-fields: true
                    exceptContainers:
                      description: Names of containers that it passes over.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 32
                      type: array
                    exemptions:
                      description: Pods that it doesn't apply to.
                      items:
                        description: Pods that a minimum or a rule doesn't apply to. All the scopes that are given must match.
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
                                      description: How the label relates to the values. NotIn also matches a missing label.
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
                                    rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  x-kubernetes-preserve-unknown-fields: true
                                maxItems: 64
                                type: array
                            type: object
                            description: Labels of exempt pods. Anyone who can label a pod in scope can use it.
                            x-kubernetes-preserve-unknown-fields: true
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
                        - message: 'an exemption needs a scope: namespaces, a podSelector that isn''t empty, or both'
                          rule: (has(self.namespaces) && size(self.namespaces) > 0) || (has(self.podSelector) && ((has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0) || (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)))
                        - message: an exemption needs a reason
                          rule: self.reason.trim() != ''
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 32
                      type: array
                    resources:
                      additionalProperties:
                        description: What a rule asks of one resource. Zero counts as unset.
                        properties:
                          request:
                            type: string
                            description: 'Required: set and above zero.'
                            enum:
                            - Required
                          limit:
                            enum:
                            - Required
                            - Forbidden
                            - EqualsRequest
                            type: string
                            description: 'Required: set and above zero. Forbidden: unset or zero. EqualsRequest: both are set, above zero and equal.'
                          min:
                            description: The lowest request or limit, where one is set.
                            x-kubernetes-preserve-unknown-fields: true
                          max:
                            description: The highest request or limit, where one is set.
                            x-kubernetes-preserve-unknown-fields: true
                          ratio:
                            description: The highest limit divided by request, where both are set; 1 to 1000.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      description: What it asks, by resource name.
                      maxProperties: 7
                      type: object
                  required:
                  - name
                  - resources
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 16
                type: array
              quota:
                properties:
                  hard:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The most that a namespace may use, by name, such as requests.cpu.
                    maxLength: 64
                    type: object
                  scopes:
                    description: It counts only what is in all these scopes.
                    items:
                      enum:
                      - Terminating
                      - NotTerminating
                      - BestEffort
                      - NotBestEffort
                      - PriorityClass
                      - CrossNamespacePodAffinity
                      - VolumeAttributesClass
                      type: string
                    maxItems: 16
                    type: array
                  scopeSelector:
                    properties:
                      matchExpressions:
                        description: Conditions that must all hold.
                        items:
                          description: A condition on one scope.
                          properties:
                            scopeName:
                              description: The scope.
                              enum:
                              - Terminating
                              - NotTerminating
                              - BestEffort
                              - NotBestEffort
                              - PriorityClass
                              - CrossNamespacePodAffinity
                              - VolumeAttributesClass
                              type: string
                            operator:
                              description: Only PriorityClass and VolumeAttributesClass take another than Exists.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: For In and NotIn.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 64
                              type: array
                          required:
                          - scopeName
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 16
                        type: array
                    type: object
                    description: Scopes, with conditions.
                    x-kubernetes-preserve-unknown-fields: true
                  sharedBy:
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                    type: string
                    description: A namespace label. Namespaces with one value of it share one budget. One without the label has hard to itself.
                  overrides:
                    description: They apply to hard in order, key by key.
                    items:
                      description: Other amounts for some namespaces or groups.
                      properties:
                        names:
                          description: Namespaces, or with sharedBy the values of that label.
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 1024
                          minItems: 1
                          type: array
                        hard:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: They replace those keys, and leave the others.
                          maxLength: 64
                          type: object
                        reason:
                          default: ''
                          description: Why. It is required with expires.
                          maxLength: 1024
                          type: string
                        expires:
                          format: date-time
                          pattern: ^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                          description: When the override ends, such as 2027-03-31T00:00:00Z.
                      required:
                      - names
                      - hard
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 512
                    type: array
                  members:
                    description: What single namespaces are sure of, or may take at most, of a shared budget. They apply in order, key by key.
                    items:
                      description: Amounts for each namespace that matches. Each is a quantity, or a percentage of the total.
                      properties:
                        names:
                          description: Namespaces.
                          items:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          maxItems: 1024
                          type: array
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
                                    description: How the label relates to the values. NotIn also matches a missing label.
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
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 64
                              type: array
                          type: object
                          description: Labels of namespaces. Beside names, both must match.
                          x-kubernetes-preserve-unknown-fields: true
                        reserved:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: No other namespace can take this.
                          maxLength: 64
                          type: object
                        max:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: The most that it may take. It may have keys that the total lacks.
                          maxLength: 64
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 128
                    type: array
                type: object
                description: The ResourceQuota kept in each namespace, and each team's amounts.
                x-kubernetes-preserve-unknown-fields: true
            required:
            - namespaceSelector
            type: object
            x-kubernetes-preserve-unknown-fields: true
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
                description: Pods that are below the minimum class or break a rule, and not exempt.
              exemptPods:
                type: integer
                description: Pods that an exemption covers.
              atRiskWorkloads:
                type: integer
                description: Running workloads in its namespaces whose next pod would be refused.
              blockedWorkloads:
                type: integer
                description: Workloads in its namespaces whose pods are being refused.
              appliedQuotas:
                type: integer
                description: Namespaces where this policy's ResourceQuota is in place.
              quotaAtRiskWorkloads:
                type: integer
                description: Workloads whose next pod or rollout a quota would refuse, if any.
              quotaBlockedWorkloads:
                type: integer
                description: Workloads whose pods a quota is refusing, if any.
              conflictCount:
                type: integer
                description: All conflicts, listed or not.
              conflicts:
                description: The first 20 conflicts, by reason and namespace.
                items:
                  description: A namespace where something else also sets limits or the quota.
                  properties:
                    namespace:
                      description: The namespace.
                      type: string
                    reason:
                      description: 'NameTaken: an object of our name isn''t ours. OtherLimitRange: another one applies beside ours. Overridden: another policy supplies it. Contested: something keeps changing it back.'
                      enum:
                      - NameTaken
                      - OtherLimitRange
                      - Overridden
                      - Contested
                      type: string
                    name:
                      description: The other object, the policy that won, or the field manager.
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
                      description: 'Blocked: its pods are being refused. AtRisk: its next pod would be. QuotaBlocked and QuotaAtRisk: the same by a ResourceQuota, or its next rollout would stick. Violating: its pods are below the minimum or break a rule.'
                      enum:
                      - Blocked
                      - QuotaBlocked
                      - AtRisk
                      - QuotaAtRisk
                      - Violating
                      type: string
                    pods:
                      description: How many pods it has; if Violating, how many violate.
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
              readyNamespaces:
                type: integer
                description: Namespaces where all that this policy supplies is in place.
              action:
                type: string
                description: The strictest action among qos and the rules.
            type: object
            default:
              observedGeneration: -1
    subresources:
      status: {}
