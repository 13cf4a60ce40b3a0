"""Parsing of amounts as people type them."""

import re
from decimal import Decimal
from unicodedata import category

from gitmeter.core.errors import UsageError

MAX_AMOUNT_LENGTH = 40
_AMBIGUOUS_PATTERN = r"[1-9][0-9]{0,2},[0-9]{3}"
# Each pattern with its group separator.
_NUMBER_FORMATS = (
    (r"[0-9]+([.,][0-9]+)?|\.[0-9]+", ""),
    (r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", ","),
    (r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?", "."),
)


def parse_decimal(text: str, parameter: str, symbols: str = "") -> Decimal:
    """Parse a non-negative number with a decimal point or comma, and optional digit groups.

    The characters in `symbols`, such as "$", may precede or follow it. Errors name `parameter`.
    """
    number = text.strip().strip(symbols).strip()
    if re.fullmatch(_AMBIGUOUS_PATTERN, number):
        fraction = Decimal(number.replace(",", ".")).normalize()
        raise UsageError(
            f'Invalid {parameter} "{text}": ambiguous, since the comma may separate thousands or '
            f"decimals. Write {number.replace(',', '')} or {fraction:f}."
        )
    for pattern, group_separator in _NUMBER_FORMATS:
        if len(number) <= MAX_AMOUNT_LENGTH and re.fullmatch(pattern, number):
            return Decimal(number.replace(group_separator, "").replace(",", "."))
    condition = " that is not negative," if number.startswith("-") else ""
    raise UsageError(
        f'Invalid {parameter} "{text}": expected a number{condition} such as 20 or 20.50.'
    )


def parse_dollars(text: str, parameter: str) -> Decimal:
    """Parse a number of US dollars, which may have "$", "US$" or "USD" before or after it."""
    number = re.sub(r"(?i)^\s*(usd|us\$)|usd\s*$", "", text)
    if any(character != "$" and category(character) == "Sc" for character in number):
        raise UsageError(
            f'Invalid {parameter} "{text}": expected US dollars. Convert it, and write a number '
            "such as 20 or 20.50."
        )
    return parse_decimal(number, parameter, "$")
