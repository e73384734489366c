from tests.unit.cli.gitops import chart_server, repository

__all__ = ["chart_server", "repository"]
