package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// prepareEndpoints builds the endpoints, and then the topics, which depend on them.
func (s *Setup) prepareEndpoints() error {
	var mistakes []error
	var endpoints []*bridge.Endpoint
	for i := range s.Config.Endpoints {
		endpoint, err := s.addEndpoint(&s.Config.Endpoints[i])
		endpoints, mistakes = append(endpoints, endpoint), append(mistakes, mistake.At(mistake.Index("endpoints", i), err))
	}
	if slices.ContainsFunc(endpoints, func(e *bridge.Endpoint) bool { return e.Provider == nil }) {
		endpoints = nil // The topics are still checked, as far as they can be alone.
	}
	return errors.Join(append(mistakes, s.prepareTopics(endpoints))...)
}

var endpointName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

// addEndpoint returns as much of the endpoint as is in order, with the mistakes.
func (s *Setup) addEndpoint(options *Endpoint) (*bridge.Endpoint, error) {
	options.Name = strings.ToLower(options.Name)
	endpoint := &bridge.Endpoint{Name: options.Name, MaxBody: int(s.Config.Limits.Body), Environment: schema.Environment(strings.ToLower(options.Environment))}
	var mistakes []error
	if !endpointName.MatchString(endpoint.Name) {
		mistakes = append(mistakes, mistake.New("name", "give a name of up to 63 letters, digits, dots, hyphens and underscores; it ends the URL"))
	} else if s.Endpoints[endpoint.Name] != nil {
		mistakes = append(mistakes, mistake.New("name", "%q is taken; give each endpoint its own", endpoint.Name))
	}
	s.Endpoints[endpoint.Name] = endpoint
	if !slices.Contains([]schema.Environment{"", schema.EnvironmentLive, schema.EnvironmentSandbox}, endpoint.Environment) {
		mistakes = append(mistakes, mistake.New("environment", "use live or sandbox, not %q", options.Environment))
	}
	mistakes = append(mistakes, s.prepareAuth(endpoint, options), mistake.At("api", prepareAPI(endpoint, options.API)))
	mistakes = append(mistakes, prepareAccounts(endpoint, options.Accounts), prepareCapture(endpoint, strings.ToLower(options.Capture)))
	return endpoint, errors.Join(mistakes...)
}

func prepareAPI(endpoint *bridge.Endpoint, options *api.Options) error {
	p := endpoint.Provider
	switch {
	case options == nil || p == nil:
		return nil
	case p.API == nil:
		return fmt.Errorf("has no effect, as %s has no API that hookbus can ask; remove the key", p.Name)
	}
	given := *options
	given.Types = input.Words(strings.Join(given.Types, ","))
	if err := given.Types.Check(); err != nil {
		return mistake.At("types", err)
	}
	client, err := p.API.Connect(given, endpoint.Environment)
	if err == nil {
		endpoint.API = &client
	}
	return err
}

func prepareCapture(endpoint *bridge.Endpoint, capture string) error {
	endpoint.AutomaticCapture = capture == "automatic"
	switch {
	case capture == "" || endpoint.Provider == nil:
	case !endpoint.Provider.SilentCapture:
		return mistake.New("capture", "has no effect, as %s's events say what was captured; remove the key", endpoint.Provider.Name)
	case capture != "manual" && !endpoint.AutomaticCapture:
		return mistake.New("capture", "use automatic or manual, not %q", capture)
	}
	return nil
}

func prepareAccounts(endpoint *bridge.Endpoint, accounts []string) error {
	switch provider := endpoint.Provider; {
	case provider == nil:
	case provider.SharedKey == nil && accounts != nil:
		return mistake.New("accounts", "has no effect, as %s does not share one key among its customers; remove the key", provider.Name)
	case provider.SharedKey != nil:
		endpoint.Accounts = input.Words(strings.Join(accounts, ","))
		if len(endpoint.Accounts) == 0 || slices.ContainsFunc(endpoint.Accounts, func(account string) bool {
			return strings.Contains(account, "*") || slices.Contains(provider.SharedKey.TestAccounts, account)
		}) {
			return mistake.New("accounts", "%s signs for all its customers with one key, so any of them could publish here; list your own accounts' ids", provider.Name)
		}
	}
	return nil
}

// prepareAuth finds the endpoint's provider, and builds its methods.
func (s *Setup) prepareAuth(endpoint *bridge.Endpoint, options *Endpoint) (err error) {
	if endpoint.Provider, err = s.Providers.Named(options.Provider); err != nil {
		return mistake.At("provider", err)
	}
	if least := yamlfile.Size(endpoint.Provider.MinBody); s.Config.Limits.Body < least {
		return mistake.New("provider", "%s sends bodies that the limit of %s would refuse; set limits: {body: %s}",
			endpoint.Provider.Name, s.Config.Limits.Body, least)
	}
	if s.Config.Reader {
		return nil
	}
	methods, err := auth.New(options.Options, endpoint.Provider)
	if err != nil {
		return err
	}
	endpoint.Auth, s.Auth[endpoint.Name] = methods, methods
	credentials := options.Options
	if !methods.SignsBody() { // Then the other credentials alone guard part of it.
		credentials.HMAC, credentials.Signature = nil, nil
	}
	return checkGuessable(credentials)
}

// Endpoint finds the endpoint with a name, or else the only one of a provider.
func (s *Setup) Endpoint(name string) (*bridge.Endpoint, Endpoint, error) {
	if len(s.Endpoints) == 0 {
		return nil, Endpoint{}, ErrNoEndpoints
	}
	var names []string
	var found []Endpoint
	for _, options := range s.Config.Endpoints {
		names = append(names, options.Name)
		if strings.EqualFold(options.Name, name) {
			found = []Endpoint{options}
			break
		}
		if strings.EqualFold(options.Provider, name) {
			found = append(found, options)
		}
	}
	if len(found) != 1 {
		return nil, Endpoint{}, fmt.Errorf("%q is not one endpoint; those configured are [%s]", name, strings.Join(names, ", "))
	}
	return s.Endpoints[found[0].Name], found[0], nil
}

// ErrNoEndpoints refuses a configuration without any, for a command that needs them.
var ErrNoEndpoints = mistake.New("endpoints", "there are none; list them in a --config file, or set a variable such as HOOKBUS_YUNO_HMAC_SECRET")
