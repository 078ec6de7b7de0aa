"""Asks the real services, with the settings of the environment: `pytest --live -m live`."""

from datetime import UTC, datetime

import pytest

from streamproc.feeds.checks import CHECKS, check_services
from streamproc.settings import Settings


@pytest.mark.live
@pytest.mark.parametrize("service", CHECKS)
def test_the_service_behaves_as_the_feeds_assume(service):
    results = check_services(Settings(), [service], datetime.now(UTC).date())
    assert results
    assert [result for result in results if not result.passed] == []
