package bridge

import (
	"context"
	"net/http"
	"net/netip"
	"time"

	"github.com/hookbus/hookbus/bridge/provider"
)

// Request is what a client has presented. Nothing in it can be trusted yet.
type Request struct {
	// Endpoint is nil in a request to a path that is none.
	Endpoint *Endpoint
	// HTTP has the headers and the peer. Its body has been read into Body.
	HTTP *http.Request
	// ClientIP is the client's address, as reported by trusted proxies. If they report
	// none that can be read, it is the zero address, which is in no range.
	ClientIP netip.Addr
	// Body is lent to the pipeline: the caller may reuse it once it is done with the Report.
	Body []byte
	// Received is when the whole body had arrived.
	Received time.Time
}

// Payload is what an endpoint's provider is known to have sent.
type Payload struct {
	Endpoint *Endpoint
	// Header is the request's, for telemetry. Events depend only on Body and Kept.
	Header   http.Header
	Body     []byte
	Kept     provider.Kept
	Received time.Time
	// TraceParent is passed on to consumers in a record header.
	TraceParent string
	// Name is set on a stored payload, which may be parsed more than once. Events
	// with no identity of their own derive their ids from it, instead of at random.
	Name string
	// Arrival is Delivered unless the payload is from the provider's API.
	Arrival Arrival
}

// Verify authenticates a request. The error is a *Rejection if the request is not
// from the provider, and any other error if that cannot be told.
func Verify(ctx context.Context, request Request) (Payload, Matches, error) {
	matched, err := request.Endpoint.Auth.Verify(ctx, request)
	if err != nil {
		return Payload{}, Matches{}, err
	}
	endpoint, header := request.Endpoint, request.HTTP.Header
	return Payload{Endpoint: endpoint, Header: header, Body: request.Body, Kept: endpoint.Provider.Keep(header), Received: request.Received}, matched, nil
}

// Authenticator decides whether a request comes from the provider. Its methods
// return a *Rejection if it does not, and any other error if they cannot tell.
type Authenticator interface {
	// Screen makes the checks that need no body. Passing it proves nothing.
	Screen(request Request) error
	// Verify makes every check.
	Verify(ctx context.Context, request Request) (Matches, error)
}

// Reverifier is an Authenticator that can check a request's signatures later, with other secrets.
type Reverifier interface {
	// Signed returns the headers that Reverify needs. None is a credential.
	Signed(header http.Header) http.Header
	// Reverify checks a request's signatures as of its receipt, and nothing else. It fails if there are none to check.
	Reverify(request Request) error
	// Fingerprint is the same for two of them only if Reverify is. It is as secret as they are.
	Fingerprint() string
}

// ReasonMismatch is that of a signature that is well-formed and timely, but matches no secret.
const ReasonMismatch = "signature_mismatch"

// Rejection is a failed authentication.
type Rejection struct {
	// Reason is one of a fixed set of names, so that it can label a metric.
	Reason string
	// Detail says what was wrong. It quotes neither a secret nor the request.
	Detail string
}

func (r *Rejection) Error() string { return r.Detail }

// Matches has the position, from 1, of the configured value that each kind of
// credential matched, or 0. It tells when an old secret can be removed.
type Matches [CredentialCount]int

// Credential is a kind of secret, of which an endpoint may accept several.
type Credential int

// The kinds of credential.
const (
	CredentialHMAC Credential = iota
	CredentialAPIKey
	CredentialAPISecret
	CredentialBasic
	CredentialHeader
	CredentialPublicKey
	CredentialCount
)

func (c Credential) String() string {
	return [CredentialCount]string{"hmac", "api_key", "api_secret", "basic", "header", "public_key"}[c]
}
