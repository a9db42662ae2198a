package oauth

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"

	"github.com/stretchr/testify/require"
)

// tokenEndpoint numbers its tokens, which last an hour.
type tokenEndpoint struct {
	issued atomic.Int64
	down   atomic.Bool
}

func (e *tokenEndpoint) RoundTrip(*http.Request) (*http.Response, error) {
	if e.down.Load() {
		return nil, errors.New("the issuer is down")
	}
	body := fmt.Sprintf(`{"access_token":"t%d","expires_in":3600}`, e.issued.Add(1))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestATokenIsRenewedHalfwayAndOutlastsAnOutageOfItsIssuer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		issuer, err := newIssuer(Options{TokenURL: "https://issuer.example/token", ClientID: "c", ClientSecret: "s"})
		require.NoError(t, err)
		endpoint := new(tokenEndpoint)
		issuer.client = &http.Client{Transport: endpoint}
		after := func(d time.Duration) string {
			time.Sleep(d)
			defer synctest.Wait()
			token, err := issuer.token(t.Context())
			if err != nil {
				require.True(t, kafka.Temporary(err))
				return "none"
			}
			return token
		}
		require.Equal(t, "t1", after(0))
		require.Equal(t, "t1", after(29*time.Minute))
		require.Equal(t, "t1", after(2*time.Minute), "nobody waits for the renewal")
		require.Equal(t, "t2", after(0))

		endpoint.down.Store(true)
		require.Equal(t, "t2", after(50*time.Minute))
		require.Equal(t, "none", after(10*time.Minute))
		endpoint.down.Store(false)
		require.Equal(t, "t3", after(0))
	})
}
