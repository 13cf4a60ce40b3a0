"""The parts of a model name: its route, the model itself, and decorations such as a date."""

import re
from typing import NamedTuple

_BEDROCK_VENDORS = (
    "ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot|moonshotai|nvidia"
    "|openai|qwen|writer|xai|zai"
)
_ROUTE = rf"(?:.*/)?(?:(?:(?P<region>[a-z-]+)\.)?(?P<vendor>{_BEDROCK_VENDORS})\.)?"
_CONTEXT_SIZE = r"\[\w+\]$"
# A plain -v2 or later is not a revision: deepseek-chat-v3 is not deepseek-chat.
_DATE_OR_REVISION = r"[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest|default|v1|v\d+:\d+)$"
_VERTEX_REVISION = r"-v\d+$"


class ModelName(NamedTuple):
    """A name in lower case. The examples are parts of us.anthropic.claude-4.5-haiku-v1:0[1m]."""

    route: str  # "us.anthropic."; also a prefix such as "openrouter/anthropic/", or ""
    bedrock_region: str | None  # "us"
    bedrock_vendor: str | None  # "anthropic"; None unless this is a Bedrock model id
    versioned_name: str  # "claude-4.5-haiku-v1:0"
    stem: str  # "claude-4.5-haiku"
    canonical_name: str  # "claude-haiku-4-5", which all spellings of the model share
    decorations: frozenset[str]  # {"v1:0", "[1m]"}

    @property
    def is_vertex(self) -> bool:
        return "@" in self.versioned_name


def parse_model_name(name: str) -> ModelName:
    name = name.lower()
    decorations = set(re.findall(_CONTEXT_SIZE, name))
    name = re.sub(_CONTEXT_SIZE, "", name)
    route = re.match(_ROUTE, name)
    assert route is not None  # every part of the pattern is optional
    stem = versioned_name = name[route.end() :]
    suffix_pattern = _DATE_OR_REVISION
    if "@" in versioned_name:
        suffix_pattern += f"|{_VERTEX_REVISION}"
    while suffix := re.search(suffix_pattern, stem):
        decorations.add(suffix[0][1:].replace("-", ""))
        stem = stem[: suffix.start()]
    return ModelName(
        route=route[0],
        bedrock_region=route["region"],
        bedrock_vendor=route["vendor"],
        versioned_name=versioned_name,
        stem=stem,
        canonical_name=_canonicalize_stem(stem),
        decorations=frozenset(decorations),
    )


def _canonicalize_stem(stem: str) -> str:
    """Write a version number with hyphens, and put that of a Claude model after its family."""
    hyphenated_stem = re.sub(r"(?<=\d)\.(?=\d)", "-", stem)
    return re.sub(r"^claude-(\d+(?:-\d+)?)-([a-z]+)$", r"claude-\2-\1", hyphenated_stem)


def has_additional_route(requested: ModelName, reported: ModelName) -> bool:
    """Return whether `requested` is the model `reported`, with a route that `reported` omits.

    A response from Bedrock or Vertex names the model without the route that sets its price.
    """
    if requested.canonical_name != reported.canonical_name:
        return False
    if requested.route == reported.route:
        return requested.is_vertex and not reported.is_vertex
    return requested.route.endswith(reported.route)


def is_generalization(general: ModelName, specific: ModelName) -> bool:
    """Return whether `general` is `specific` with any of its prefixes and decorations omitted."""
    return (
        general.canonical_name == specific.canonical_name
        and general.decorations <= specific.decorations
        and _has_route_suffix(specific.route, general.route)
    )


def _has_route_suffix(route: str, suffix: str) -> bool:
    """Compare whole segments, so that "ai/" is not a suffix of "openai/"."""
    return not suffix or f"/{route}".endswith((f"/{suffix}", f".{suffix}"))
