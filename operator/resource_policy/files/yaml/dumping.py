"""Values as YAML that kubectl reads back as they are."""

from typing import Any

import yaml

from resource_policy.files.yaml.scalars import resolve


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """kubectl takes more words for numbers and booleans than this library does."""
        style = "|" if "\n" in text else None if resolve(text) == text else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def dumped(value: Any, **options: Any) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, **options))
