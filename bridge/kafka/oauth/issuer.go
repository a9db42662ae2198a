package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	tokenTimeout = 10 * time.Second
	// assumedLifetime is for a token whose issuer does not say how long it lasts.
	assumedLifetime = time.Minute
	// renewalGap spaces out the attempts to renew a token that is still valid.
	renewalGap = 5 * time.Second
)

// issuer gets tokens by the client credentials grant. It renews one halfway
// through its life and in the background, so that the issuer can be slow or away
// for the other half without holding up a connection.
type issuer struct {
	grant    clientcredentials.Config
	client   *http.Client
	current  atomic.Pointer[issuedToken]
	requests singleflight.Group
}

type issuedToken struct {
	text           string
	renew, expires time.Time
}

func newIssuer(s Options) (*issuer, error) {
	switch {
	case s.TokenURL == "" || s.ClientID == "" || s.ClientSecret == "":
		return nil, mistake.New("token_url", "set token_url, client_id and client_secret, or else token_file")
	case !tlsconfig.SecureURL(s.TokenURL):
		return nil, mistake.New("token_url", "use an https URL")
	}
	client, err := tlsconfig.Client{}.HTTP(tokenTimeout)
	return &issuer{client: client, grant: clientcredentials.Config{
		TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: s.ClientSecret, Scopes: strings.Fields(s.Scope),
	}}, err
}

func (i *issuer) token(ctx context.Context) (string, error) {
	if current, now := i.current.Load(), time.Now(); current != nil && now.Before(current.expires) {
		if now.After(current.renew) && i.current.CompareAndSwap(current, &issuedToken{current.text, now.Add(renewalGap), current.expires}) {
			i.requests.DoChan("", i.request) // A failure shows once the token has expired.
		}
		return current.text, nil
	}
	select {
	case result := <-i.requests.DoChan("", i.request):
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (i *issuer) request() (any, error) {
	asked := time.Now()
	token, err := i.grant.Token(context.WithValue(context.Background(), oauth2.HTTPClient, i.client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // Its text has the whole body, which may echo the secret.
		err = fmt.Errorf("token_url answered %d %.40q", refusal.Response.StatusCode, refusal.ErrorCode)
		if status := refusal.Response.StatusCode; status == http.StatusBadRequest || status == http.StatusUnauthorized {
			err = fmt.Errorf("%w: %w", kafka.ErrTokenRefused, err)
		}
	}
	if err != nil {
		return "", err
	}
	lifetime := cmp.Or(token.Expiry, asked.Add(assumedLifetime)).Sub(asked)
	// The last tenth is left unused, as it would buy too short a session.
	i.current.Store(&issuedToken{token.AccessToken, asked.Add(lifetime / 2), asked.Add(lifetime * 9 / 10)})
	return token.AccessToken, nil
}

// forget drops a token that a broker refused, as after a change of signing keys.
func (i *issuer) forget(token string) {
	if current := i.current.Load(); current != nil && current.text == token {
		i.current.CompareAndSwap(current, nil)
	}
}
