package config

import (
	"net"
	"net/url"
	"strings"

	"github.com/hookbus/hookbus/bridge/receiver"
)

// Local returns the address at which this machine reaches a listener.
func Local(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

// BaseURL returns the URL at which this machine reaches a bridge that listens at an address.
func (s *Setup) BaseURL(listen string) string {
	if s.Receiver.TLS != nil {
		return "https://" + Local(listen)
	}
	return "http://" + Local(listen)
}

// EndpointURL adds an endpoint's path to a URL that has none.
func EndpointURL(base, name string) string {
	if u, err := url.Parse(base); err == nil && strings.Trim(u.Path, "/") == "" {
		return u.JoinPath(receiver.Prefix, name).String()
	}
	return base
}
