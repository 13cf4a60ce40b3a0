"""Money is a whole number of picodollars, so that sums are exact."""

PICODOLLARS_PER_DOLLAR = 10**12
PICODOLLARS_PER_CENT = PICODOLLARS_PER_DOLLAR // 100


def convert_to_dollars(picodollars: int) -> float:
    return picodollars / PICODOLLARS_PER_DOLLAR


def round_to_cents(picodollars: int) -> int:
    """Round half up."""
    return (picodollars + PICODOLLARS_PER_CENT // 2) // PICODOLLARS_PER_CENT


def format_exact_dollars(picodollars: int) -> str:
    """Format an amount as a decimal number of dollars, unrounded and without trailing zeros."""
    dollars, fraction = divmod(picodollars, PICODOLLARS_PER_DOLLAR)
    return f"{dollars}.{fraction:012}".rstrip("0").rstrip(".")
