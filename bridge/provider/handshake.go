package provider

import (
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// Handshake is a request with which a provider tests an endpoint. It is answered
// with a part of itself, and is no event.
type Handshake struct {
	// Name is what the provider's Read returns for it.
	Name string
	Echo jsonpass.Path
}

// Answer returns "" for an event that is not the handshake.
func (h *Handshake) Answer(event *schema.Event, body jsonpass.Value) string {
	if h == nil || event.Type != event.Provider+"."+h.Name {
		return ""
	}
	return Attribute(body.At(h.Echo))
}
