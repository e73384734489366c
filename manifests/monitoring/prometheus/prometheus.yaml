# For a Prometheus that is configured by file. Merge this into its configuration.
rule_files:
  - alerts.yaml
scrape_configs:
  - job_name: resource-policy-operator
    # Otherwise a target's `namespace` label would replace the one on each series.
    honor_labels: true
    kubernetes_sd_configs:
      - role: endpoints
        namespaces:
          names: [resource-policy-system]
    relabel_configs:
      - source_labels: [__meta_kubernetes_service_name, __meta_kubernetes_endpoint_port_name]
        regex: resource-policy-operator;metrics
        action: keep
