"""All that Flux or Argo CD would sync from a repository, as a Source."""
