package receiver

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// proxies lists the peers whose X-Forwarded-For is believed.
type proxies []netip.Prefix

// clientIP returns the sender's address. Each proxy appends its own peer to
// X-Forwarded-For, so the sender is the last entry that is not a trusted proxy;
// the entries before it are the sender's own claims.
func (p proxies) clientIP(request *http.Request) netip.Addr {
	client := parseAddress(request.RemoteAddr)
	for _, line := range slices.Backward(request.Header["X-Forwarded-For"]) {
		for line != "" && p.trust(client) {
			comma := strings.LastIndexByte(line, ',')
			if entry := strings.TrimSpace(line[comma+1:]); entry != "" {
				client = parseAddress(entry)
			}
			line = line[:max(comma, 0)]
		}
	}
	return client
}

func (p proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(r netip.Prefix) bool { return r.Contains(address) })
}

// parseAddress takes an address with or without a port and brackets, as proxies
// differ. For anything else it returns the zero address, which is in no range.
func parseAddress(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return address.Unmap().WithZone("")
}
