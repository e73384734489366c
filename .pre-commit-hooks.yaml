- id: resource-policy-check
  name: resource-policy check
  description: Refuse manifests that a LimitRange or a ResourcePolicy would refuse or flag.
  entry: resource-policy check
  language: python
  # Not `files`, which a user's own `files` would replace.
  types_or: [yaml, json]
  # One process must see all the files, as a policy may be in one and a workload in another.
  require_serial: true
- id: resource-policy-check-gitops
  name: resource-policy check --gitops
  description: The same for all that Flux or Argo CD would sync. Give --gitops in `args`.
  entry: resource-policy check
  language: python
  # A change to any file can reach any release, so the whole is judged.
  pass_filenames: false
