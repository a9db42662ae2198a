package tlsconfig

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// HTTP returns a client that follows no redirect, which could take credentials
// to another host or keys from one.
func (c Client) HTTP(timeout time.Duration) (*http.Client, error) {
	config, err := c.Config()
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// SecureURL reports whether a URL is https, or http that stays on this machine.
func SecureURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Host))
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
