"""The HTTP API: what the pages do, as JSON. docs/http-api.md describes it."""

from fastapi import APIRouter

from streamproc.web.api import (
    alerts,
    duplicates,
    feeds,
    missing,
    papers,
    progress,
    reports,
    reviews,
    screening,
    session,
    sources,
    studies,
    users,
)

router = APIRouter()
for subject in (
    session,
    users,
    alerts,
    reviews,
    progress,
    sources,
    screening,
    missing,
    papers,
    reports,
    studies,
    duplicates,
    feeds,
):
    router.include_router(subject.router)
