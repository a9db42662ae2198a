-- What to fetch from a provider, and when. A row whose due is NULL only remembers its resource.
CREATE TABLE hookbus_asks (
    key      {text} PRIMARY KEY,
    source   {text} NOT NULL,
    cause    {text} NOT NULL,
    target   text NOT NULL,
    version  bigint NOT NULL,
    due      {time},
    tries    bigint NOT NULL,
    newest   text,
    noted    {time} NOT NULL,
    fetched  text
);
CREATE INDEX hookbus_asks_due ON hookbus_asks (source, (version > 0), due) WHERE due IS NOT NULL;
CREATE INDEX hookbus_asks_noted ON hookbus_asks (noted);

-- For each endpoint, when its provider's events are next listed, and from where.
CREATE TABLE hookbus_lists (source {text} PRIMARY KEY, due {time} NOT NULL, place text);

CREATE INDEX payments_incomplete ON payments (updated) WHERE incomplete;
CREATE INDEX transactions_pending_refund ON transactions (key) WHERE action = 'refund' AND result = 'pending';
