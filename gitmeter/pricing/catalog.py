"""Finding a model name among the providers of genai-prices.

The library's own lookup also accepts any longer, similar name, which would give a new model the
price of an old one. Here a name must be listed exactly, apart from its route and decorations.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

from gitmeter.pricing.model_names import ModelName, parse_model_name

# In order of precedence. zai lists dollar prices, whereas zhipuai lists its lowest yuan tier,
# converted. google and cursor are last because they also resell the models of others.
_FIRST_PARTY_IDS = (
    *("anthropic", "openai", "x-ai", "deepseek", "mistral", "moonshotai", "minimax", "zai"),
    *("zhipuai", "meta", "cohere", "perplexity", "voyageai", "google", "cursor"),
)
_PREFERRED_RESELLER_IDS = ("github-copilot", "openrouter")
# These charge the first party's price for a model that the library does not list under them.
_LIST_PRICE_RESELLER_IDS = ("azure", "openrouter")

# Prefixes, mostly LiteLLM's, that differ from the library's id for the provider.
_PROVIDER_IDS_BY_PREFIX = {
    "amazon-bedrock": "aws",
    "azure_ai": "azure",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "codestral": "mistral",
    "cohere_chat": "cohere",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "google-vertex": "google",
    "moonshot": "moonshotai",
    "together_ai": "together",
    "vertex_ai": "google",
    "vertex_ai_beta": "google",
    "xai": "x-ai",
    "zhipu": "zhipuai",
}
# OpenRouter's spellings of first parties. LiteLLM spells them differently.
_OPENROUTER_AUTHOR_PREFIXES = ("mistralai", "moonshotai", "x-ai", "z-ai")
# Prefixes that do not affect the list price.
_NEUTRAL_PREFIXES = ("github-copilot", "github_copilot", "litellm", "litellm_proxy", "models")
_VERTEX_RESOURCE_PATH = r"^(?:.*/)?publishers/[^/]+/models/"

# A suffix of this kind is ignored only if the library, too, matches the name to the same model.
_SNAPSHOT_SUFFIX = re.compile(
    r"-(?:preview|exp|customtools|1m|00\d|[01]\d-[0-3]\d|[01]\d-20\d\d|[01]\d[0-3]\d)$"
)


class Listing(NamedTuple):
    provider: types.Provider
    model: types.ModelInfo


class _ProviderIndex(NamedTuple):
    provider: types.Provider
    models_by_name: dict[str, types.ModelInfo]
    models_by_pattern: dict[str, types.ModelInfo]


def find_first_party_listing(name: ModelName) -> Listing | None:
    """Return the model as its developer lists it, whatever the route of `name`."""
    return _find_listing(_FIRST_PARTY_IDS, name.versioned_name)


def find_route_listing(name: ModelName) -> Listing | None:
    """Return the model as the provider that bills for the route of `name` lists it."""
    if name.bedrock_vendor:
        return _find_bedrock_listing(name)
    return _find_routed_listing(name.route + name.versioned_name)


def _find_bedrock_listing(name: ModelName) -> Listing | None:
    if "us-gov" in name.route:  # GovCloud has prices of its own, which the library lacks
        return None
    is_global = name.bedrock_region == "global"
    scopes = ("global",) if is_global else ("regional", None)
    index = _build_provider_index("aws")
    matching_models = []
    for model in index.provider.models:
        listed_name = parse_model_name(model.id)
        if listed_name.bedrock_region not in scopes:
            continue
        if listed_name.versioned_name == name.versioned_name:
            return Listing(index.provider, model)
        if listed_name.canonical_name == name.canonical_name:
            matching_models.append(model)
    if matching_models:
        return Listing(index.provider, matching_models[0])
    if is_global:
        return find_first_party_listing(name)
    return _find_exact_listing(["aws"], f"{name.bedrock_vendor}.{name.versioned_name}")


def _find_routed_listing(name: str) -> Listing | None:
    """Look up a lower-case `name` of the form model, provider/model or author/model."""
    name = re.sub(_VERTEX_RESOURCE_PATH, "vertex_ai/", name)
    # The library has a provider for each backend in huggingface/<backend>/<author>/<model>.
    prefix, _, remainder = re.sub("^huggingface/", "huggingface_", name).partition("/")
    if not remainder:
        first_party_ids = ("google", *_FIRST_PARTY_IDS) if "@" in name else _FIRST_PARTY_IDS
        return _find_listing(first_party_ids, name) or _find_reseller_listing(name)
    if prefix in _NEUTRAL_PREFIXES:
        return _find_routed_listing(remainder)
    if prefix in _OPENROUTER_AUTHOR_PREFIXES:
        return (
            _find_exact_listing(["openrouter"], name)
            or _find_listing(_FIRST_PARTY_IDS, remainder)
            or _find_reseller_listing(name)
        )
    provider_id = _PROVIDER_IDS_BY_PREFIX.get(prefix, prefix)
    if provider_id in _FIRST_PARTY_IDS:
        # OpenRouter uses these prefixes too. A dated name that only it lists came from it.
        return (
            _find_exact_listing([provider_id], remainder)
            or _find_exact_listing([provider_id, *_list_reseller_ids()], name)
            or _find_listing([provider_id, *_FIRST_PARTY_IDS], remainder)
            or _find_reseller_listing(name)
        )
    if provider_id in _list_reseller_ids():
        return _find_listing_at_reseller(provider_id, name, remainder)
    return _find_reseller_listing(name)


def _find_listing_at_reseller(provider_id: str, name: str, remainder: str) -> Listing | None:
    """Look up `name`, which is `remainder` with the prefix of the reseller `provider_id`."""
    # A reseller that also develops models is an author on OpenRouter.
    listing = _find_listing([provider_id], remainder) or _find_listing(
        [provider_id, "openrouter"], name
    )
    if listing or provider_id not in _LIST_PRICE_RESELLER_IDS:
        return listing
    if provider_id == "openrouter":
        remainder = remainder.rpartition("/")[2]  # without the author
    return _find_listing(_FIRST_PARTY_IDS, remainder)


def _find_reseller_listing(name: str) -> Listing | None:
    reseller_ids = _list_reseller_ids()
    return _find_exact_listing(reseller_ids, name) or _find_listing(reseller_ids, name)


def _find_listing(provider_ids: Iterable[str], name: str) -> Listing | None:
    """Return the first provider's listing of `name`, with or without its decorations."""
    parsed_name = parse_model_name(name)
    spellings = (
        name,
        re.sub(r"-(\d{4})(\d\d)(\d\d)$", r"-\1-\2-\3", name),
        parsed_name.route + parsed_name.stem,
        parsed_name.route + parsed_name.canonical_name,
    )
    for provider_id in provider_ids:
        for spelling in spellings:
            if listing := _find_exact_listing([provider_id], spelling):
                return listing
        shortened_name = name
        while suffix := _SNAPSHOT_SUFFIX.search(shortened_name):
            shortened_name = shortened_name[: suffix.start()]
            listing = _find_exact_listing([provider_id], shortened_name)
            if listing and listing.model.is_match(name):
                return listing
    return None


def _find_exact_listing(provider_ids: Iterable[str], name: str) -> Listing | None:
    providers = _get_providers_by_id()
    for provider_id in provider_ids:
        if provider_id not in providers:
            continue
        index = _build_provider_index(provider_id)
        if model := index.models_by_name.get(name):
            return Listing(index.provider, model)
        for pattern, model in index.models_by_pattern.items():
            if model.is_match(name) and re.fullmatch(pattern, name):
                return Listing(index.provider, model)
    return None


@cache
def _get_providers_by_id() -> dict[str, types.Provider]:
    return {provider.id: provider for provider in get_snapshot().providers}


@cache
def _list_reseller_ids() -> list[str]:
    provider_ids = dict.fromkeys([*_PREFERRED_RESELLER_IDS, *_get_providers_by_id()])
    return [provider_id for provider_id in provider_ids if provider_id not in _FIRST_PARTY_IDS]


@cache
def _build_provider_index(provider_id: str) -> _ProviderIndex:
    index = _ProviderIndex(_get_providers_by_id()[provider_id], {}, {})
    for model in index.provider.models:
        for clause in _list_leaf_clauses(model.match):
            match clause:
                case types.ClauseRegex(regex=pattern):
                    index.models_by_pattern.setdefault(pattern, model)
                case (
                    types.ClauseEquals(equals=name)
                    | types.ClauseStartsWith(starts_with=name)
                    | types.ClauseEndsWith(ends_with=name)
                    | types.ClauseContains(contains=name)
                ) if model.is_match(name):
                    index.models_by_name.setdefault(name.lower(), model)
    for model in index.provider.models:
        index.models_by_name.setdefault(model.id.lower(), model)
    return index


def _list_leaf_clauses(clause: types.MatchLogic) -> Iterator[types.MatchLogic]:
    match clause:
        case types.ClauseOr(or_=operands) | types.ClauseAnd(and_=operands):
            for operand in operands:
                yield from _list_leaf_clauses(operand)
        case _:
            yield clause
