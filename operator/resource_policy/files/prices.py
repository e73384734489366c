"""Reading the file of prices that `survey` takes."""

import re
from decimal import Decimal

from resource_policy.api.resource_names import is_resource_name
from resource_policy.files.errors import InputError
from resource_policy.files.text import read_source
from resource_policy.files.yaml.documents import Fields, parse

_FORM = 'write one resource a line, with its price for a month, such as "cpu: 25"'


def read_prices(file: str) -> dict[str, Decimal]:
    source = read_source(file)
    documents = [document for document, _ in parse(source.text, source.file)]
    if len(documents) != 1 or not isinstance(table := documents[0], Fields) or not table.lines:
        raise InputError(f"this is no list of prices; {_FORM}", source.file)
    prices = {}
    for name in table.lines:
        value, line = table.get(name), table.line_of(name)
        if not is_resource_name(name):
            cause = "use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu"
            raise InputError(f'"{name:.80}" is no resource; {cause}', source.file, line)
        if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?(e-[0-9]{1,2})?", str(value)):
            cause = "write a plain number such as 3.5, with no currency, unit or separator"
            raise InputError(f"{name}: {cause}", source.file, line)
        prices[name] = Decimal(str(value))
    return prices
