-- Format 1's reviews and listings are set aside here. `migration.py` enters them again, and drops these tables.
DROP TRIGGER listing_changed;
DROP TRIGGER listing_removed;
DROP TABLE changes;
DROP INDEX listings_by_status;
DROP INDEX listings_by_label_change;
ALTER TABLE listings RENAME TO listings_1;
ALTER TABLE reviews RENAME TO reviews_1;
ALTER TABLE notices RENAME TO notices_1;
ALTER TABLE outcomes RENAME TO outcomes_1;
DELETE FROM handles;
DELETE FROM copies;

-- Each `body` is an event as JSON; the other columns are there to be searched. `part` is an inbox partition.
CREATE TABLE reviews (id TEXT PRIMARY KEY, part INTEGER NOT NULL, body BLOB NOT NULL) WITHOUT ROWID;
-- A review's sources, stops, dated methods and study links. `kind` is the event's tag.
CREATE TABLE details (review TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (review, kind, key));
-- A near miss's `body` has its score and time. Its paper is in `texts`.
CREATE TABLE near_misses (review TEXT NOT NULL, key TEXT NOT NULL, text INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (review, key));
-- From `key` to `pair`, the columns are those of `review.summary.PaperSummary`.
CREATE TABLE listings (
    id INTEGER PRIMARY KEY,
    review TEXT NOT NULL,
    key TEXT NOT NULL,
    phase TEXT NOT NULL,
    stage TEXT NOT NULL,
    added REAL NOT NULL,
    is_pooled INTEGER NOT NULL,
    is_audit INTEGER NOT NULL,
    route TEXT NOT NULL,
    label TEXT,
    reason TEXT NOT NULL,
    first_read REAL,
    voter TEXT,
    pair TEXT,
    text INTEGER NOT NULL,
    score REAL,
    label_change INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (review, key)
);
CREATE INDEX listings_by_stage ON listings (review, phase, stage, score DESC);
CREATE INDEX listings_by_label_change ON listings (review, label_change) WHERE label_change > 0;
CREATE INDEX listings_in_audit ON listings (review, stage, is_audit) WHERE is_audit;
CREATE INDEX listings_by_first_vote ON listings (review, phase, first_read, voter) WHERE voter IS NOT NULL;
-- The votes that named reviewers cast on their own and that stand, so that each can find their last.
CREATE TABLE own_votes (
    review TEXT, key TEXT, phase TEXT, reviewer TEXT, time REAL NOT NULL, PRIMARY KEY (review, key, phase, reviewer)
) WITHOUT ROWID;
CREATE INDEX own_votes_by_reviewer ON own_votes (review, reviewer, phase, time);
CREATE TABLE tags (review TEXT, key TEXT, folded TEXT, tag TEXT NOT NULL, PRIMARY KEY (review, key, folded)) WITHOUT ROWID;
-- The votes and tags that were given in bulk and that stand, so that each action can be taken back.
CREATE TABLE bulk_changes (
    review TEXT, key TEXT, action TEXT, reviewer TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (review, key, action)
) WITHOUT ROWID;
-- Kept by the triggers below. `text_changes` only rises, so its sum tells the search index whether it has work to do.
CREATE TABLE stage_counts (
    review TEXT, phase TEXT, stage TEXT, papers INTEGER NOT NULL, text_changes INTEGER NOT NULL,
    PRIMARY KEY (review, phase, stage)
) WITHOUT ROWID;
-- Nothing in them can abort a statement, as an upsert can: SQLite would then first copy every page that a row touches.
-- Never REPLACE INTO listings, since that would turn their IGNORE into REPLACE.
CREATE TRIGGER count_added AFTER INSERT ON listings BEGIN
    INSERT OR IGNORE INTO stage_counts VALUES (new.review, new.phase, new.stage, 0, 0);
    UPDATE OR IGNORE stage_counts SET papers = papers + 1, text_changes = text_changes + 1
    WHERE (review, phase, stage) = (new.review, new.phase, new.stage);
END;
CREATE TRIGGER count_changed AFTER UPDATE ON listings BEGIN
    UPDATE OR IGNORE stage_counts SET papers = papers - 1 WHERE (review, phase, stage) = (old.review, old.phase, old.stage);
    INSERT OR IGNORE INTO stage_counts VALUES (new.review, new.phase, new.stage, 0, 0);
    UPDATE OR IGNORE stage_counts SET papers = papers + 1, text_changes = text_changes + (new.text != old.text)
    WHERE (review, phase, stage) = (new.review, new.phase, new.stage);
END;
CREATE TRIGGER count_removed AFTER DELETE ON listings BEGIN
    UPDATE OR IGNORE stage_counts SET papers = papers - 1, text_changes = text_changes + 1
    WHERE (review, phase, stage) = (old.review, old.phase, old.stage);
END;
CREATE TABLE withdrawn (review TEXT NOT NULL, source TEXT NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (review, source, key));
ALTER TABLE parked ADD COLUMN source TEXT NOT NULL DEFAULT '';
CREATE TABLE notices (part INTEGER NOT NULL, handle INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (part, handle, body));
CREATE TABLE outcomes (part INTEGER, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (part, name)) WITHOUT ROWID;
CREATE TABLE arrivals (part INTEGER NOT NULL, body BLOB NOT NULL);

INSERT INTO outcomes SELECT 0, name, count FROM outcomes_1;
DROP TABLE outcomes_1;
-- The background is of the shared stream alone.
DELETE FROM background WHERE json_extract(CAST(body AS TEXT), '$.search_of') IS NOT NULL;

ALTER TABLE shelf RENAME TO job_records;
DROP INDEX shelf_in_order;
CREATE INDEX job_records_in_order ON job_records (kind, id);
