// Package provider lists the senders of webhooks that hookbus knows.
package provider

import (
	"fmt"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

// BuiltIn lists the providers. A new one needs only an entry here, and its topics in topics.yaml.
var BuiltIn = []*bridge.Provider{yuno.Provider, paylead.Provider}

// Named looks a provider up by name, in any letter case.
func Named(name string) (*bridge.Provider, error) {
	var names []string
	for _, provider := range BuiltIn {
		if strings.EqualFold(provider.Name, name) {
			return provider, nil
		}
		names = append(names, provider.Name)
	}
	return nil, fmt.Errorf("unknown provider %q; use %s", name, strings.Join(names, " or "))
}
