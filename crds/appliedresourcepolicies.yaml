# Generated from operator/resource_policy/api/ by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appliedresourcepolicies.resourcepolicy.dev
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
