"""What drives the retrain and look-back agents on Kafka."""

from streamproc.events.jobs import JOB_MARK
from streamproc.events.wire import Event

JOBS = JOB_MARK + "jobs"
"""In place of a review's id, for all that triage, collections and grant links have due."""


class WorkRequest(Event):
    """Asks for a review's model to be rebuilt, or for its look-back. The topic says which.

    The agent checks that the work is still due, so a repeat costs nothing.
    """

    review_id: str
