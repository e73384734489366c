"""Where manifests come from: plain files, kustomize and Helm."""
