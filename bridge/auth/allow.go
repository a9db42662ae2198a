package auth

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

type allowMethod []netip.Prefix

// ParseRanges reads addresses and CIDR ranges.
func ParseRanges(texts []string) ([]netip.Prefix, error) {
	ranges := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			ranges[i] = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		} else if ranges[i], err = netip.ParsePrefix(text); err != nil {
			return nil, mistake.New(mistake.Index("", i), "%q is not an address or a range such as 203.0.113.0/24", text)
		}
	}
	return ranges, nil
}

func newAllow(texts []string) (method, error) {
	if len(texts) == 0 {
		return nil, errors.New("list at least one address, or remove the key")
	}
	ranges, err := ParseRanges(texts)
	return allowMethod(ranges), err
}

func (m allowMethod) verify(_ context.Context, r bridge.Request) (none bridge.Matches, err error) {
	if !slices.ContainsFunc(m, func(allowed netip.Prefix) bool { return allowed.Contains(r.ClientIP.Unmap()) }) {
		return none, reject("address", "the sender's address is not in the allow-list (behind a proxy, set trusted_proxies)")
	}
	return none, nil
}

func (allowMethod) sign(*http.Request, []byte) error { return nil }
