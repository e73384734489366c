apiVersion: v2
name: resource-policy-operator
description: LimitRanges, quotas, QoS and resource rules, and pending-pod metrics from one ResourcePolicy
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
