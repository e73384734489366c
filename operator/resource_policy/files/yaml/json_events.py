"""JSON as the events of a YAML parser, which itself refuses or changes some JSON strings."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml
from yaml import events

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s,:{}\[\]"]+')
_OBJECT_AHEAD = re.compile(r"\s*(?=\{)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_ENDS = {"}": events.MappingEndEvent, "]": events.SequenceEndEvent}
_STARTS = {"{": events.MappingStartEvent, "[": events.SequenceStartEvent}


def is_json(text: str) -> bool:
    """Whether it is one or more JSON objects, which kubectl then doesn't read as YAML."""
    position, decoder = 0, json.JSONDecoder(object_pairs_hook=len)
    while start := _OBJECT_AHEAD.match(text, position):
        try:
            position = decoder.raw_decode(text, start.end())[1]
        except (ValueError, RecursionError):
            return False
    return position > 0 and not text[position:].strip()


def json_events(text: str) -> Iterator[Any]:
    """For a text that `is_json`."""
    line = position = 0
    for match in _TOKEN.finditer(text):
        token, begin = match[0], match.start()
        line, position = line + text.count("\n", position, begin), begin
        start, end = (yaml.Mark("", at, line, 0, None, 0) for at in match.span())
        if token in _STARTS:
            yield _STARTS[token](None, None, True, start, end, flow_style=True)
        elif token in _ENDS:
            yield _ENDS[token](start, end)
        elif token[0] == '"':
            value = (
                _LONE_SURROGATE.sub("\ufffd", json.loads(token)) if "\\" in token else token[1:-1]
            )
            yield events.ScalarEvent(None, None, (False, True), value, start, end, style='"')
        else:
            yield events.ScalarEvent(None, None, (True, False), token, start, end)
