# Generated from crds/ and manifests/ by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepolicies.resourcepolicy.dev
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appliedresourcepolicies.resourcepolicy.dev
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  group: resourcepolicy.dev
  scope: Namespaced
  names:
    kind: AppliedResourcePolicy
    plural: appliedresourcepolicies
    singular: appliedresourcepolicy
    shortNames:
    - appliedrespol
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Policy
      type: string
      jsonPath: .spec.policies[0].name
    - name: Limits
      type: string
      jsonPath: .spec.limitsPolicy
    - name: Quota
      type: string
      jsonPath: .spec.quotaPolicy
    - name: Minimum
      type: string
      jsonPath: .spec.minimums[0].minimum
    - name: Rules
      type: integer
      jsonPath: .spec.ruleCount
    - name: Violating
      type: integer
      jsonPath: .status.violatingPods
    - name: At-Risk
      type: integer
      jsonPath: .status.atRiskWorkloads
    - name: Blocked
      type: integer
      jsonPath: .status.blockedWorkloads
    - name: Down
      type: integer
      jsonPath: .status.downWorkloads
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: What ResourcePolicies ask in this namespace, and which of its workloads are in trouble. The operator writes it; a change by hand is undone.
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
            description: What applies here.
            properties:
              policies:
                description: The policies that select it, by rank.
                items:
                  description: A policy that selects this namespace.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    priority:
                      description: Its priority.
                      type: integer
                  required:
                  - name
                  - priority
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              limitsPolicy:
                type: string
                description: The policy that supplies the limits.
              limits:
                description: The managed LimitRange's limits.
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
                type: array
              quotaPolicy:
                type: string
                description: The policy that supplies the quota.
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
                type: object
                description: The managed ResourceQuota's spec, with the total if it is shared.
                x-kubernetes-preserve-unknown-fields: true
              minimums:
                description: Every one applies.
                items:
                  description: The lowest QoS class allowed.
                  properties:
                    policy:
                      description: The policy that asks for it.
                      type: string
                    action:
                      description: Audit, Warn or Deny.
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
                      description: The pods that it applies to.
                      x-kubernetes-preserve-unknown-fields: true
                    exemptions:
                      description: Pods that it doesn't apply to.
                      items:
                        description: An exemption that is in force here.
                        properties:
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
                            description: The exempt pods; all if unset.
                            x-kubernetes-preserve-unknown-fields: true
                          reason:
                            type: string
                            description: Given if it is for this namespace alone.
                          expires:
                            type: string
                            description: When it ends.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    minimum:
                      description: BestEffort < Burstable < Guaranteed.
                      enum:
                      - BestEffort
                      - Burstable
                      - Guaranteed
                      type: string
                  required:
                  - policy
                  - action
                  - minimum
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              rules:
                description: Every one applies.
                items:
                  description: What every container must meet, after defaults.
                  properties:
                    policy:
                      description: The policy that asks for it.
                      type: string
                    action:
                      description: Audit, Warn or Deny.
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
                      description: The pods that it applies to.
                      x-kubernetes-preserve-unknown-fields: true
                    exemptions:
                      description: Pods that it doesn't apply to.
                      items:
                        description: An exemption that is in force here.
                        properties:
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
                            description: The exempt pods; all if unset.
                            x-kubernetes-preserve-unknown-fields: true
                          reason:
                            type: string
                            description: Given if it is for this namespace alone.
                          expires:
                            type: string
                            description: When it ends.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    name:
                      description: The rule's name in its policy.
                      type: string
                    exceptContainers:
                      description: Containers that it passes over.
                      items:
                        type: string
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
                      type: object
                  required:
                  - policy
                  - action
                  - name
                  - resources
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              otherLimitRanges:
                description: Other LimitRanges that set defaults too.
                items:
                  type: string
                type: array
              ruleCount:
                default: 0
                description: How many rules there are.
                type: integer
              quotaSharedBy:
                type: string
                description: The label of those who share the quota.
              quotaLater:
                description: What overrides that expire will leave.
                items:
                  description: The quota once an override has expired.
                  properties:
                    time:
                      description: When that is.
                      format: date-time
                      pattern: ^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    hard:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: What it will allow from then on.
                      maxLength: 64
                      type: object
                  required:
                  - time
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              quotaMax:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: The most that this namespace may take of a shared quota.
                maxLength: 64
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: What is wrong here. It may be some seconds behind.
            properties:
              blockedWorkloads:
                default: 0
                description: Workloads whose pods are being refused.
                type: integer
              atRiskWorkloads:
                default: 0
                description: Workloads whose next pod or rollout would be.
                type: integer
              violatingPods:
                default: 0
                description: Pods that violate a policy, once for each policy.
                type: integer
              workloads:
                description: The worst 20.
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
              downWorkloads:
                type: integer
                description: Workloads that are down, if any.
              down:
                description: Up to 20 of those.
                items:
                  description: A workload that lacks running pods, or can't get its resources.
                  properties:
                    kind:
                      description: The kind of the pods' top owner.
                      type: string
                    name:
                      description: The name of the pods' top owner.
                      type: string
                    findings:
                      description: The IDs of its findings, such as evicted.
                      items:
                        type: string
                      type: array
                    message:
                      description: The cause, and what to do.
                      type: string
                  required:
                  - kind
                  - name
                  - findings
                  - message
                  type: object
                type: array
              budget:
                description: Set if the quota is shared.
                properties:
                  group:
                    default: ''
                    description: The value of the label that they have in common.
                    type: string
                  elsewhere:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: 'What the others take together: each its workloads at their replicas, or its reservation if that is more.'
                    maxLength: 64
                    type: object
                  reserved:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: What no other namespace can take.
                    maxLength: 64
                    type: object
                  held:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Room that is held for the others' pods that are being replaced.
                    maxLength: 64
                    type: object
                type: object
            type: object
---
apiVersion: v1
kind: Namespace
metadata:
  name: resource-policy-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    app.kubernetes.io/name: resource-policy-operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
  labels:
    app.kubernetes.io/name: resource-policy-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-policy-operator
  labels:
    app.kubernetes.io/name: resource-policy-operator
rules:
- apiGroups:
  - resourcepolicy.dev
  resources:
  - resourcepolicies
  - appliedresourcepolicies
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  - nodes
  - pods
  - limitranges
  - resourcequotas
  - replicationcontrollers
  - events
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
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - get
- apiGroups:
  - resourcepolicy.dev
  resources:
  - resourcepolicies/status
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - limitranges
  resourceNames:
  - resource-policy
  verbs:
  - patch
  - delete
- apiGroups:
  - ''
  resources:
  - resourcequotas
  resourceNames:
  - resource-policy
  - resource-policy-stand-in
  verbs:
  - patch
  - delete
- apiGroups:
  - resourcepolicy.dev
  resources:
  - appliedresourcepolicies
  resourceNames:
  - resource-policy
  verbs:
  - patch
  - delete
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  resourceNames:
  - resource-policy-budgets
  verbs:
  - get
  - patch
- apiGroups:
  - ''
  resources:
  - resourcequotas/status
  resourceNames:
  - resource-policy
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - limitranges
  - resourcequotas
  verbs:
  - create
- apiGroups:
  - resourcepolicy.dev
  resources:
  - appliedresourcepolicies
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - pods
  - pods/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-policy-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
    app.kubernetes.io/name: resource-policy-operator
rules:
- apiGroups:
  - resourcepolicy.dev
  resources:
  - appliedresourcepolicies
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-policy-operator
  labels:
    app.kubernetes.io/name: resource-policy-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: resource-policy-operator
subjects:
- kind: ServiceAccount
  name: resource-policy-operator
  namespace: resource-policy-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
      serviceAccountName: resource-policy-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: operator
        image: resource-policy-operator:0.1.0
        args:
        - run
        - --metrics-address=:8080
        env:
        - name: RESOURCE_POLICY_WEBHOOK_ADDRESS
          value: :10250
        ports:
        - name: metrics
          containerPort: 8080
        - name: webhook
          containerPort: 10250
        resources:
          requests:
            cpu: 500m
            memory: 384Mi
          limits:
            cpu: 500m
            memory: 384Mi
        startupProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 60
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 20
          timeoutSeconds: 10
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
---
apiVersion: v1
kind: Service
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  selector:
    app.kubernetes.io/name: resource-policy-operator
  publishNotReadyAddresses: true
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: resource-policy-budgets
  namespace: resource-policy-system
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  selector:
    app.kubernetes.io/name: resource-policy-operator
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-operator-guard
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  policyName: resource-policy-operator-guard
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-validation
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  policyName: resource-policy-validation
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-qos-warn
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-qos-deny
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
      (has(params.spec.rules) && params.spec.rules.exists(r, r.action == 'Deny')
        || has(params.spec.qos) && params.spec.qos.action == 'Deny' && oldObject == null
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
      oldObject == null && params.spec.?qos.?action.orValue('') == 'Deny'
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
      params.spec.?rules.orValue(dyn([])).filter(r, r.action == 'Deny' && (!has(r.podSelector) ||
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
  name: resource-policy-qos-deny
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  policyName: resource-policy-qos-deny
  validationActions:
  - Deny
  paramRef:
    selector:
      matchExpressions:
      - key: resourcepolicy.dev/admission
        operator: NotIn
        values:
        - none
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resource-policy-workloads
  labels:
    app.kubernetes.io/name: resource-policy-operator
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
  labels:
    app.kubernetes.io/name: resource-policy-operator
spec:
  policyName: resource-policy-workloads
  validationActions:
  - Warn
  paramRef:
    name: resource-policy
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: resource-policy-budgets
  labels:
    app.kubernetes.io/name: resource-policy-operator
webhooks:
- name: budgets.resourcepolicy.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: resource-policy-budgets
      namespace: resource-policy-system
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - resourcequotas/status
    scope: '*'
  objectSelector:
    matchLabels:
      resourcepolicy.dev/shared-budget: 'true'
  matchConditions:
  - name: charges-and-dry-runs
    expression: |-
      request.userInfo.username == 'system:apiserver'
      || has(request.dryRun) && request.dryRun
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 2
