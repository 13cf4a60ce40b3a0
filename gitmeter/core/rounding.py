"""Rounding of amounts so that the parts add up to the total."""

from collections.abc import Sequence


def allocate_by_largest_remainder(total: int, weights: Sequence[int]) -> list[int]:
    """Divide `total` in proportion to `weights`. Of equal remainders, the earlier is rounded up."""
    weight_sum = sum(weights)
    if not weight_sum:
        return [0] * len(weights)
    return round_preserving_sum([total * weight for weight in weights], weight_sum)


def round_preserving_sum(values: Sequence[int], unit: int) -> list[int]:
    """Return `values` in whole `unit`s, which add up to the sum of `values` rounded half up."""
    unit_counts = [value // unit for value in values]
    missing_count = (sum(values) + unit // 2) // unit - sum(unit_counts)
    indexes = sorted(range(len(values)), key=lambda index: -(values[index] % unit))
    for index in indexes[:missing_count]:
        unit_counts[index] += 1
    return unit_counts
