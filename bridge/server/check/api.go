package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/reconcile"
)

func asks(s *config.Setup) bool {
	return slices.ContainsFunc(s.Config.Endpoints, func(e config.Endpoint) bool { return e.API != nil })
}

// checkAPIs tries each endpoint's key, side by side.
func checkAPIs(ctx context.Context, s *config.Setup, found *Findings) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	each := make([]Findings, len(s.Config.Endpoints))
	var all sync.WaitGroup
	for i, options := range s.Config.Endpoints {
		if endpoint := s.Endpoints[options.Name]; endpoint.API != nil {
			all.Go(func() { checkAPI(ctx, endpoint, &each[i]) })
		}
	}
	all.Wait()
	*found = append(*found, slices.Concat(each...)...)
}

func checkAPI(ctx context.Context, endpoint *bridge.Endpoint, found *Findings) {
	const area = "api"
	name, of := endpoint.Name, endpoint.Provider.Name
	switch tried, err := (&reconcile.Asker{Endpoint: endpoint}).Check(ctx); {
	case !tried:
		found.add(Note, area, "%s: the key was not tried, as %s has no request that needs no resource's id", name, of)
	case api.Refused(err):
		found.add(Failure, area, "%s: %v; check the key, its rights, and that it is for this environment", name, err)
	case err != nil:
		found.add(Failure, area, "%s: %v; check api.url", name, err)
	default:
		found.add(Fine, area, "%s: %s takes the key", name, of)
	}
	if endpoint.Provider.API.List != nil && len(endpoint.API.Options.Types) == 0 {
		found.add(Note, area, "%s: only the types that it has had a webhook of are made up for; list all that it subscribes to in api.types", name)
	}
}

// UnreadKeys returns the findings for mistakes in the endpoints' api, where the bridge does not depend on them.
func UnreadKeys(err error) (found Findings) {
	for _, m := range mistake.List(err) {
		found.add(Warning, "api", "no key was tried, and sync would not start with this: %v", m)
	}
	return found
}
