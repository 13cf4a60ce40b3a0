"""The rate of each call: the list price for its route, time and size, or a custom rate."""

import os

from gitmeter.core.hashing import compute_digest
from gitmeter.git.settings import read_settings
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.model.calls import ConsentedContext
from gitmeter.model.segments import CallSegment, PricedSegment
from gitmeter.model.usage import Rate
from gitmeter.pricing.custom_rates import (
    InvalidRateError,
    find_custom_rate,
    list_rate_settings,
    parse_price,
)
from gitmeter.pricing.model_names import has_additional_route, parse_model_name
from gitmeter.pricing.rates import apply_us_only_surcharge, fill_one_hour_price, override_rate
from gitmeter.pricing.schedule import UNPRICED_SCHEDULE, Schedule, map_rates
from gitmeter.pricing.schedule_cache import ListScheduleCache
from gitmeter.pricing.segment_pricing import apply_schedule

_RATE_SETTINGS_PATTERN = r"^meter-rate\."
_STANDARD_SPEEDS = (None, "", "standard")


class RateResolver:
    """Prices segments. It reads each clone's custom rates once, so create one for each ingest."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._list_schedules = ListScheduleCache(ledger)
        self._schedules_by_context: dict[tuple[str | None, ...], Schedule] = {}
        self._settings_by_clone: dict[str, dict[str, str]] = {}

    def price_segment(self, context: ConsentedContext, segment: CallSegment) -> list[PricedSegment]:
        """Split `segment` by rate. A `clone_id` of "" selects the current directory's rates."""
        key = (
            context.clone_id,
            context.model,
            context.requested_model,
            context.speed,
            context.inference_region,
        )
        schedule = self._schedules_by_context.get(key)
        if schedule is None:
            schedule = self._schedules_by_context[key] = self._build_schedule(context)
        return apply_schedule(schedule, segment, context.agent)

    def get_rates_version(self, clone_id: str) -> int:
        """Return a number that changes whenever a price that applies to the clone may have."""
        settings = self._load_settings(clone_id)
        return compute_digest(f"{self._list_schedules.price_version} {settings}")

    @staticmethod
    def validate_custom_rates(settings: dict[str, str]) -> None:
        """Raise InvalidRateError for the first invalid meter-rate entry in `settings`.

        `price_segment` does not raise it: it leaves the calls concerned unpriced.
        """
        for setting in list_rate_settings(settings):
            parse_price(setting)

    def _build_schedule(self, context: ConsentedContext) -> Schedule:
        """Return the final rates for `context`, with surcharges and custom rates applied."""
        speed = None if context.speed in _STANDARD_SPEEDS else context.speed
        model_names = _list_model_names(context)
        try:
            settings = self._load_settings(context.clone_id)
            custom_rate = find_custom_rate(settings, model_names, speed)
        except InvalidRateError:
            return UNPRICED_SCHEDULE
        routed_name = parse_model_name(model_names[0])
        is_bedrock = routed_name.bedrock_vendor is not None
        schedule = self._list_schedules.load_schedule(model_names[0], speed)
        # A gateway's private prefix must not cost the call its price. Bedrock's does change it.
        if schedule == UNPRICED_SCHEDULE and not is_bedrock:
            schedule = self._list_schedules.load_schedule(model_names[-1], speed)
        # Bedrock's regional prices include the surcharge.
        has_surcharge = context.inference_region == "us" and not is_bedrock

        def adjust_rate(rate: Rate | None) -> Rate | None:
            if rate is not None and has_surcharge:
                rate = apply_us_only_surcharge(rate)
            if custom_rate is not None:
                rate = override_rate(rate, custom_rate)
            return None if rate is None else fill_one_hour_price(rate)

        return map_rates(schedule, adjust_rate)

    def _load_settings(self, clone_id: str) -> dict[str, str]:
        if clone_id not in self._settings_by_clone:
            self._settings_by_clone[clone_id] = self._read_settings(clone_id)
        return self._settings_by_clone[clone_id]

    def _read_settings(self, clone_id: str) -> dict[str, str]:
        """Read a clone's meter-rate settings. A deleted clone has only the global ones."""
        if not clone_id:
            return read_settings(_RATE_SETTINGS_PATTERN)
        git_directory = os.devnull
        for clone in list_clones(self._ledger):
            if clone.clone_id == clone_id and clone.missing_since_ms is None:
                git_directory = clone.path
        # A stored price is permanent, so it must not depend on the command that ran the ingest.
        return read_settings(_RATE_SETTINGS_PATTERN, git_directory, include_overrides=False)


def _list_model_names(context: ConsentedContext) -> list[str]:
    """Return the model of `context`, preceded by the requested name if that adds the route."""
    model, requested_model = context.model or "", context.requested_model
    if not model or not requested_model:
        return [model]
    if has_additional_route(parse_model_name(requested_model), parse_model_name(model)):
        return [requested_model, model]
    return [model]
