"""Tries a query before a feed is trusted with it: a mistyped one would otherwise look like a quiet field."""

from contextlib import closing

from streamproc.errors import UserError
from streamproc.events.feed import QueryPreview, Service
from streamproc.feeds import pubmed, query, sources
from streamproc.feeds.batches import Question
from streamproc.feeds.client import Client, QueryError, ServiceError
from streamproc.formats.records import Reading
from streamproc.settings import Settings

_TITLES = 5


class FaultyQueryError(UserError):
    """The service could not use part of a query, which a person may yet know to be right."""


def preview(settings: Settings, service: Service, text: str) -> QueryPreview:
    """Raises UserError for a query that cannot work. A service that does not answer is only a warning."""
    text = query.tidied(text)
    sources.check_query(service, text)
    if not text or service not in sources.PAGERS:
        return QueryPreview()
    with closing(Client(settings, patient=False)) as client:
        try:
            pager = sources.PAGERS[service](client, Question(text, size=_TITLES))
            page = pager.fetch(pager.start)
            items = page.items[:_TITLES]
            if service == "pubmed" and items:  # its search gives only ids
                items = pubmed.records(client, [item.paper.pmid for item in items if isinstance(item, Reading)])
        except QueryError:
            raise
        except ServiceError as error:
            return QueryPreview(warnings=(f"The search could not be tried: {error}.",))
    nothing = () if page.total else ("The search finds nothing, of any date: check its spelling and its syntax.",)
    titles = tuple(item.paper.title for item in items if isinstance(item, Reading))
    return QueryPreview(count=page.total, titles=titles, faults=page.faults, warnings=(*page.remarks, *nothing))


def vet(settings: Settings, service: Service, text: str, *, anyway: bool) -> QueryPreview:
    """The preview of a query that is about to be saved. `anyway` accepts terms that match nothing yet."""
    found = preview(settings, service, text)
    if found.faults and not anyway:
        raise FaultyQueryError(" ".join(found.faults))
    return found
