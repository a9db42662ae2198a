package dev

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/receiver"
)

// NewClient returns a client that trusts and presents the given PEM files. An
// empty path stands for none.
func NewClient(ca, cert, key string, timeout time.Duration) (_ *http.Client, err error) {
	var options tlsconfig.Client
	for into, path := range map[*secret.PEM]string{&options.CA: ca, &options.Cert: cert, &options.Key: key} {
		if path == "" {
			continue
		}
		if *into, err = config.PEM(path); err != nil {
			return nil, err
		}
	}
	client, err := options.HTTP(timeout)
	if err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	return client, nil
}

// Sandbox asks the bridge whether it is `hookbus dev`, or the endpoint a sandbox. The
// client's own configuration cannot tell: a live bridge may be a port-forward away.
func Sandbox(ctx context.Context, client *http.Client, endpointURL string) (header string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, endpointURL, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return response.Header.Get(receiver.SandboxHeader), nil
}
