// Package declared turns a YAML description of a sender into a provider.Provider.
// The built-in declarations have no power that a user's own lacks.
package declared

import (
	"time"

	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

// Declaration is the whole language. The JSON Schema for editors and the tables
// in docs/providers-reference.md follow from these fields and their comments.
type Declaration struct {
	// Name is the provider's name, which begins every type. Use lower-case letters, digits and hyphens.
	Name string `mapstructure:"name" required:"true"`
	// Retries is how long the sender keeps retrying, such as 3d, or 0s. Events are remembered for at least a day longer.
	Retries *time.Duration `mapstructure:"retries" required:"true"`
	// BodyLimit is the least limits.body that the sender needs, if it routinely sends over 512KiB.
	BodyLimit yamlfile.Size `mapstructure:"body_limit"`
	// Each is where a batch has its items, with [] after the list: events[], or [] for a bare array.
	Each string `mapstructure:"each"`
	// Verify is how the sender signs. Of several ways, any one may match.
	Verify []Verify `mapstructure:"verify"`
	// SharedKey is true if the sender signs for all its customers with one key. An endpoint must then list its accounts.
	SharedKey bool `mapstructure:"shared_key"`
	// TestAccounts is the accounts of the events with which a sender with a shared key tests a URL. They are answered, not published.
	TestAccounts []string `mapstructure:"test_accounts"`
	// SilentCapture is true if the sender reports a payment that it captures automatically only as authorized. An endpoint can then set capture.
	SilentCapture bool `mapstructure:"silent_capture"`
	// Event is where the envelope's attributes come from.
	Event Event `mapstructure:"event" required:"true"`
	// Families is which types share a topic. The first row that matches counts, and the rest are in "other".
	Families []Family `mapstructure:"families"`
	// MinorUnits is the decimal places of the currencies in which the sender departs from ISO 4217, such as {ISK: 2}.
	MinorUnits map[string]int `mapstructure:"minor_units"`
	// Minimal is the paths that the redaction preset keeps, besides those that the attributes come from. Here * is every member, unless the path has an index.
	Minimal []string `mapstructure:"minimal"`
	// Reply is the text of the 200, where the sender expects a particular one.
	Reply string `mapstructure:"reply"`
	// Handshake is a request that is answered, not published.
	Handshake *Handshake `mapstructure:"handshake"`
	// API is how to ask the sender for what its webhooks missed.
	API *API `mapstructure:"api"`
	// Samples is example requests, one for each event that hookbus send should offer.
	Samples []Sample `mapstructure:"samples"`
	// Scenarios is a resource's life by name, as four or more samples in order, for hookbus send --scenario. In their bodies, $id stands for its id.
	Scenarios map[string][]Sample `mapstructure:"scenarios"`
}

// Verify is one way of signing.
type Verify struct {
	// Algorithm is hmac-sha256 by default. The last three use the sender's public key.
	Algorithm string `mapstructure:"algorithm" enum:"hmac-sha256 hmac-sha512 ed25519 ecdsa-sha256 rsa-sha256"`
	// Key is how a shared secret is written. By default its text is the key.
	Key string `mapstructure:"key" enum:"text hex base64"`
	// KeyPrefix is a beginning, such as whsec_, that is not part of the key.
	KeyPrefix string `mapstructure:"key_prefix"`
	// Signature is where the signature is.
	Signature Signature `mapstructure:"signature" required:"true"`
	// Timestamp is where the signed timestamp is.
	Timestamp *Timestamp `mapstructure:"timestamp"`
	// Signed is the signed bytes: text with {body}, {timestamp}, {url}, {header:Name} and, for a signature in each item, {a.path}. The default is "{body}".
	Signed string `mapstructure:"signed"`
}

// Field is a value in a request.
type Field struct {
	// From is header:Name or, for a signature in each item of a batch, a path.
	From string `mapstructure:"from" required:"true"`
	// Split is what separates several values in the header.
	Split string `mapstructure:"split"`
	// Prefix is what comes before the value, such as v1=. Values without it are passed over.
	Prefix string `mapstructure:"prefix"`
}

// Signature is where a signature is, and how it is written.
type Signature struct {
	Field `mapstructure:",squash"`
	// Encoding is how the signature is written.
	Encoding string `mapstructure:"encoding" required:"true" enum:"hex base64"`
}

// Timestamp is where a signed timestamp is.
type Timestamp struct {
	Field `mapstructure:",squash"`
	// Tolerance is how far the timestamp may be from now. The default is 5m.
	Tolerance time.Duration `mapstructure:"tolerance"`
	// Format is how hookbus send writes it, by default as seconds. Any spelling is accepted.
	Format string `mapstructure:"format" enum:"seconds milliseconds rfc3339"`
}

// Choices is references, of which the first that has a value counts.
type Choices []string

// Event is what all of a provider's events share.
type Event struct {
	// ID is the sender's id for the event, the same in every retry. Never give the id of a resource.
	ID Choices `mapstructure:"id"`
	// Type is the event's name. A body without one is quarantined.
	Type Choices `mapstructure:"type" required:"true"`
	// Ignore is the path of a member that changes between retries, and so is no part of the content.
	Ignore     string `mapstructure:"ignore"`
	Attributes `mapstructure:",squash"`
}

// Attributes is what a family may say for itself.
type Attributes struct {
	// Subject is the id of the resource. It is the record's key, unless there is a paymentid.
	Subject Choices `mapstructure:"subject"`
	// Scope is within what the subject is unique: one endpoint and account (the default), one account, or the whole provider.
	Scope string `mapstructure:"scope" enum:"endpoint account provider"`
	// Stateless is true for types that report no state of their resource, such as a fee. They get no status and no marks.
	Stateless *bool `mapstructure:"stateless"`
	// Once is true for types that happen to a resource only once. A body with no id or time can then be told from its retries.
	Once *bool `mapstructure:"once"`
	// Stage is how far along its life the resource is: a number from 1, or where the sender has a sequence number.
	Stage Choices `mapstructure:"stage"`
	// Stages is the statuses in the order of a resource's life, which gives the stage. Put those of one stage in a list.
	Stages []Choices `mapstructure:"stages"`
	// Time is when the event happened, as a Unix time or a time with its zone.
	Time Choices `mapstructure:"time"`
	// Status is the resource's status.
	Status Choices `mapstructure:"status"`
	// SubStatus is the resource's sub-status.
	SubStatus Choices `mapstructure:"substatus"`
	// Account is the account or shop at the sender.
	Account Choices `mapstructure:"account"`
	// OrderID is your own reference for the order.
	OrderID Choices `mapstructure:"orderid"`
	// CustomerID is your own id for the customer.
	CustomerID Choices `mapstructure:"customerid"`
	// SubscriptionID is the subscription that a payment belongs to.
	SubscriptionID Choices `mapstructure:"subscriptionid"`
	// PaymentID is the payment that the event belongs to. Give it for all of a resource's events or for none, as it is their key.
	PaymentID Choices `mapstructure:"paymentid"`
	// Action is what the event does to the money.
	Action string `mapstructure:"action" enum:"authorization capture cancellation refund dispute none"`
	// Result is how the action stands.
	Result string `mapstructure:"result" enum:"pending succeeded failed won lost"`
	// Results is the result by the status, as in {succeeded: paid, failed: [declined, error]}. A * stands for any text.
	Results map[string]Choices `mapstructure:"results"`
	// TransactionID is the action's own id, the same in every report of it.
	TransactionID Choices `mapstructure:"transactionid"`
	// TransactionType is the type of the transaction, in the sender's words.
	TransactionType Choices `mapstructure:"transactiontype"`
	// Amount is the path of the resource's amount, a number or a string.
	Amount Choices `mapstructure:"amount"`
	// TransactionAmount is the path of the transaction's own amount.
	TransactionAmount Choices `mapstructure:"transactionamount"`
	// TotalCaptured is the path of all that has been captured of the payment.
	TotalCaptured Choices `mapstructure:"totalcaptured"`
	// TotalRefunded is the path of all that has been refunded of it.
	TotalRefunded Choices `mapstructure:"totalrefunded"`
	// Currency is the path of the amounts' currency.
	Currency Choices `mapstructure:"currency"`
	// Units is how amounts are counted: minor if 24.90 is written as 2490, else major. An amount needs it.
	Units string `mapstructure:"units" enum:"minor major"`
	// Live is a value that says true, live or production for a live event, and false, test or sandbox otherwise.
	Live Choices `mapstructure:"live"`
	// Test is a value that says true for a test event.
	Test Choices `mapstructure:"test"`
}

// Family is a row of the table that sorts events into families.
type Family struct {
	// Name is the family, and ends its topic's name. Several rows may share one.
	Name string `mapstructure:"name" required:"true"`
	// Types is the event names, without the provider. A * stands for any text.
	Types []string `mapstructure:"types" required:"true"`
	// ID is the id of these types' events, in place of event.id.
	ID Choices `mapstructure:"id"`
	// Cases is attributes for only some of the row's events, in place of the row's. The first case that matches counts.
	Cases      []Case `mapstructure:"cases"`
	Attributes `mapstructure:",squash"`
}

// Case is some of a row's events. It needs types, when or both.
type Case struct {
	// Types is the event names, as in a row.
	Types []string `mapstructure:"types"`
	// When is a condition on the body, such as data.kind == "sale" && data.amount > 0.
	When       string `mapstructure:"when"`
	Attributes `mapstructure:",squash"`
}

// Handshake is a request with which the sender tests an endpoint.
type Handshake struct {
	// Type is the request's event name.
	Type string `mapstructure:"type" required:"true"`
	// Echo is the path of the text to answer with.
	Echo string `mapstructure:"echo" required:"true"`
}

// API is how to ask a sender.
type API struct {
	// URL is what the paths follow.
	URL string `mapstructure:"url" required:"true"`
	// SandboxURL is that of an endpoint whose environment is sandbox, if it differs.
	SandboxURL string `mapstructure:"sandbox_url"`
	// Headers is what goes with every request. {key} and {secret} stand for the endpoint's, and {basic} for both as Basic authentication has them.
	Headers map[string]string `mapstructure:"headers" required:"true"`
	// AccountHeader is the header that names the account of a payment that has one.
	AccountHeader string `mapstructure:"account_header"`
	// Check is the path of a GET with which to try the key.
	Check string `mapstructure:"check" required:"true"`
	// Hints is the types whose subject is fetched at once, if they come without an amount.
	Hints []string `mapstructure:"hints"`
	// List is the request for the events in a range of time. One that has no {since} must give the newest first.
	List *Request `mapstructure:"list"`
	// Keeps is how far back the list reaches, such as 30d.
	Keeps time.Duration `mapstructure:"keeps"`
	// Fetch is the requests that give a payment and its transactions. All that suit its id are made.
	Fetch []Fetch `mapstructure:"fetch"`
	// Body is a webhook's JSON with a fetched object in it. In it, "$object", "$type", "$time" and "$account" stand for those, and "$.a.path" for a value of the object.
	Body string `mapstructure:"body"`
}

// Request is a call to the API, with all its pages.
type Request struct {
	// Path is the path and query. A fetch has {id}. A list may have {since} and {until}, or {since_unix} and {until_unix}.
	Path string `mapstructure:"path" required:"true"`
	// Post is the JSON of a search that is made by POST. It may have the same marks.
	Post string `mapstructure:"post"`
	// Each is where the answer has its object, or with [] its list of them. By default it is the whole answer.
	Each string `mapstructure:"each"`
	// Optional is true if the answer leaves an empty list out. Otherwise one without its list is an error.
	Optional bool `mapstructure:"optional"`
	// Next is how to get the next page.
	Next *Next `mapstructure:"next"`
}

// Next is how a list is paged.
type Next struct {
	// Parameter is the query parameter, or the member of the POST, that takes the cursor.
	Parameter string `mapstructure:"parameter" required:"true"`
	// Cursor is its path in the answer. The last page has none.
	Cursor string `mapstructure:"cursor"`
	// Last is its path in the page's last object, in place of cursor.
	Last string `mapstructure:"last"`
	// More is the path of the value that is true while another page follows. Give it with last.
	More string `mapstructure:"more"`
}

// Fetch is a request for some of a payment's objects.
type Fetch struct {
	// For is the ids that it suits, such as pi_*. By default it suits all.
	For []string `mapstructure:"for"`
	// IDs is the path of a list of ids in the first object that was fetched. The request is then made for each of them.
	IDs     string `mapstructure:"ids"`
	Request `mapstructure:",squash"`
	// As is the webhooks that report an object's state. Each that matches gives an event.
	As []As `mapstructure:"as" required:"true"`
	// Body is for these objects, in place of api.body.
	Body string `mapstructure:"body"`
}

// As is a type of webhook that a fetched object is read as.
type As struct {
	// When is a condition on the object.
	When string `mapstructure:"when"`
	// Type is the event's name, in which {a.path} stands for a value of the object.
	Type string `mapstructure:"type" required:"true"`
}

// Sample is an example request.
type Sample struct {
	// Summary is what happened, in a sentence.
	Summary string `mapstructure:"summary"`
	// Headers is the headers that the attributes come from.
	Headers map[string]string `mapstructure:"headers"`
	// Body is the JSON, as text. For a batch, give one with a single item.
	Body string `mapstructure:"body" required:"true"`
}
