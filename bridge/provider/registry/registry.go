// Package registry lists the senders of webhooks that hookbus knows.
package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/declared"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

// List is providers with distinct names.
type List []*provider.Provider

var (
	// Native lists the providers that are written in Go, as they need more than a declaration can say.
	Native = List{yuno.Provider, paylead.Provider}
	// BuiltIn adds the declarations that come with hookbus.
	BuiltIn = slices.Concat(Native, declared.BuiltIn())
)

// Named looks a provider up by name, in any letter case.
func (l List) Named(name string) (*provider.Provider, error) {
	var names []string
	for _, provider := range l {
		if strings.EqualFold(provider.Name, name) {
			return provider, nil
		}
		names = append(names, provider.Name)
	}
	if nearest, slip := yamlfile.Nearest(strings.ToLower(name), names); slip {
		return nil, fmt.Errorf("unknown provider %q; did you mean %s?", name, nearest)
	}
	return nil, fmt.Errorf("unknown provider %q; use one of %s, or declare it in a file listed under providers", name, strings.Join(names, ", "))
}

// With returns the list with a user's declaration. It takes the place of a built-in
// one of that name, so that neither a correction nor an upgrade has to wait for the other.
func (l List) With(own *provider.Provider) (List, error) {
	i := slices.IndexFunc(l, func(p *provider.Provider) bool { return p.Name == own.Name })
	switch {
	case i < 0:
		return append(slices.Clip(l), own), nil
	case slices.Contains(Native, l[i]):
		return l, mistake.New("name", "%s is written in Go and cannot be replaced; choose another name", own.Name)
	case !slices.Contains(BuiltIn, l[i]):
		return l, mistake.New("name", "another file declares %s too; keep one, or rename it", own.Name)
	}
	return slices.Replace(slices.Clone(l), i, i+1, own), nil
}
