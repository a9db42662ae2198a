// Package api says what hookbus can ask of a provider, and with which keys. Whatever
// a provider answers is given the shape of its webhooks, and is then read as they are.
package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/schema"
)

// API is a provider's. Each function but Connect is nil where the provider has no such thing.
type API struct {
	// Connect checks an endpoint's options. Its error has the key at fault.
	Connect func(options Options, environment schema.Environment) (Client, error)
	// Check makes a request that changes nothing, and that a wrong key fails.
	Check func(ctx context.Context, client Client) error
	// Fetch returns the current state of a payment with its transactions, or of another resource, the oldest part first.
	Fetch func(ctx context.Context, client Client, target Target) ([]State, error)
	// List visits the body of each event in a window, in any order. It may visit some outside the window too.
	List func(ctx context.Context, client Client, window Window, visit func(body []byte) error) error
	// Keeps is how far back List reaches, or 0 where that is not known.
	Keeps time.Duration
	// Changes visits the payments that changed in a window, where there is no List. Their ids must be unique within the provider.
	Changes func(ctx context.Context, client Client, window Window, visit func(Change) error) error
	// Hints has the patterns of the events that, without an amount, only say that there is something to fetch.
	Hints []string
	// Resources is set where Fetch also takes resources that are no payment's.
	Resources bool
}

// Target is what to fetch, and what its events have said of it.
type Target struct {
	ID          string             `json:"id"`
	Account     string             `json:"account,omitempty"`
	Environment schema.Environment `json:"environment,omitempty"`
	// These are set only where a single event is the cause. Name is its type, without the provider.
	Name     string `json:"name,omitempty"`
	Consumer string `json:"consumer,omitempty"`
	Refetch  string `json:"refetch,omitempty"`
}

// State is a fetched object.
type State struct {
	// Body has the object in the shape of a webhook.
	Body []byte
	// Content is the same for two fetches if the object is. Unlike Body, it has no time of fetching.
	Content []byte
}

// Window is a range of time, with both its ends.
type Window struct {
	Since, Until time.Time
	// Accounts are those whose payments reach the endpoint.
	Accounts []string
}

// Change says when a payment last changed.
type Change struct {
	Target
	Time time.Time
}

// ErrUnknown is wrapped by the error for a target that cannot be asked for.
var ErrUnknown = errors.New("the API has no such thing")

// Unknown reports whether an error is about what was asked for, and not about the API or the key.
func Unknown(err error) bool {
	return errors.Is(err, ErrUnknown) || errors.Is(err, apiclient.ErrElsewhere) || hasStatus(err, http.StatusNotFound, http.StatusGone)
}

// Refused reports whether an error says that the key is wrong, or lacks a right.
func Refused(err error) bool { return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) }

func hasStatus(err error, statuses ...int) bool {
	answer, answered := errors.AsType[*apiclient.StatusError](err)
	return answered && slices.Contains(statuses, answer.Status)
}
