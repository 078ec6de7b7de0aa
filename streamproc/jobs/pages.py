"""The pages of the three jobs."""

from fastapi import APIRouter

from streamproc.jobs.collections import pages as collections
from streamproc.jobs.grants import pages as grants
from streamproc.jobs.triage import pages as triage

router = APIRouter()
for job in (triage, collections, grants):
    router.include_router(job.router)
