"""What kube-apiserver does with a pod: defaulting, validation, bounds and its class."""
