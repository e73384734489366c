"""The nouns: records of cluster objects, resource shapes, findings and troubles."""
