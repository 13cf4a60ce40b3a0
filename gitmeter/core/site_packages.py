"""Hooks start without site-packages, and add them only for work that needs a dependency."""

import sys


def enable_site_packages() -> None:
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
