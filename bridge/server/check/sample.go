package check

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Record is an event as one topic would get it.
type Record struct {
	Endpoint string          `json:"endpoint"`
	Topic    string          `json:"topic"`
	Event    json.RawMessage `json:"event"`
}

// Sample returns the records that a made-up event would become, at each endpoint
// that could receive it. The type may leave out its provider. It needs no server.
func Sample(s *config.Setup, eventType string) (records []Record, err error) {
	var known []string
	for _, options := range s.Config.Endpoints {
		endpoint := s.Endpoints[options.Name]
		for _, listed := range endpoint.Provider.Catalog {
			full := endpoint.Provider.Name + "." + listed.Name
			if known = append(known, full); !strings.EqualFold(eventType, full) && !strings.EqualFold(eventType, listed.Name) {
				continue
			}
			for _, event := range endpoint.Events(endpoint.Provider.Sample(provider.Sample{Name: listed.Name, Resource: "sample", Time: time.Now()})) {
				for i, route := range event.Routes {
					records = append(records, Record{endpoint.Name, route.Topic, event.Copy(i).AppendJSON(nil)})
				}
			}
		}
	}
	if known == nil {
		return nil, config.ErrNoEndpoints
	}
	if records == nil {
		nearest, _ := yamlfile.Nearest(eventType, known)
		return nil, fmt.Errorf("no endpoint has a sample of %q; the nearest is %s, and `hookbus send --list` shows them all", eventType, nearest)
	}
	return records, nil
}
