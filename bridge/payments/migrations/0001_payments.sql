-- The marks in braces are those of dialect.go. A migration that has been released never changes.

CREATE TABLE payments (
    key         {text} PRIMARY KEY,
    provider    {text} NOT NULL,
    paymentid   {text} NOT NULL,
    account     {text},
    environment {text},
    orderid     {text},
    customerid  {text},
    state       {text} NOT NULL,
    currency    {text},
    amount      {amount},
    captured    {amount},
    refunded    {amount},
    disputed    {amount},
    chargedback {amount},
    incomplete  boolean NOT NULL,
    mergedinto  {text},
    version     bigint NOT NULL,
    previous    {text},
    created     {time} NOT NULL,
    updated     {time} NOT NULL,
    changed     {time} NOT NULL,
    digest      {text} NOT NULL
);
CREATE INDEX payments_paymentid ON payments (paymentid);
CREATE INDEX payments_orderid ON payments (orderid) WHERE orderid IS NOT NULL;
CREATE INDEX payments_customerid ON payments (customerid) WHERE customerid IS NOT NULL;
CREATE INDEX payments_updated ON payments (updated);
CREATE INDEX payments_state ON payments (state, updated);
CREATE INDEX payments_provider ON payments (provider, updated);

CREATE TABLE transactions (
    key           {text} NOT NULL,
    position      integer NOT NULL,
    action        {text} NOT NULL,
    transactionid {text},
    result        {text} NOT NULL,
    amount        {amount},
    currency      {text},
    time          {time},
    PRIMARY KEY (key, position)
);
CREATE INDEX transactions_time ON transactions (time);

-- The report of each event, with the ids by which it is related to others.
CREATE TABLE hookbus_reports (
    id            {text} PRIMARY KEY,
    paymentid     {text},
    subject       {text},
    transactionid {text},
    report        text NOT NULL
);
CREATE INDEX hookbus_reports_paymentid ON hookbus_reports (paymentid) WHERE paymentid IS NOT NULL;
CREATE INDEX hookbus_reports_subject ON hookbus_reports (subject) WHERE subject IS NOT NULL;
CREATE INDEX hookbus_reports_transactionid ON hookbus_reports (transactionid) WHERE transactionid IS NOT NULL;

-- The changes that the topic may not have yet.
CREATE TABLE hookbus_outbox (id {serial}, key {text} NOT NULL, value text NOT NULL);

-- The payments whose present version has to be published again.
CREATE TABLE hookbus_resend (key {text} PRIMARY KEY);

-- For each partition, the offset below which the tables have all that it holds.
CREATE TABLE hookbus_offsets (log {text} PRIMARY KEY, next bigint NOT NULL);

-- One row: the payments topic that the tables agree with, and the id of the last entry that left the outbox for it.
CREATE TABLE hookbus_topic (
    name         {text} NOT NULL,
    cluster      {text} NOT NULL,
    id           {text} NOT NULL,
    epoch        {text} NOT NULL,
    published    bigint NOT NULL DEFAULT 0,
    resend_after {text}
);
