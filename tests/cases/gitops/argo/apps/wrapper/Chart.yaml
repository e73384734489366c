apiVersion: v2
name: wrapper
version: 1.0.0
dependencies: [{name: web, version: ~1.0.0, repository: "http://charts.invalid"}]
