package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/receiver"
)

type sendFlags struct {
	sample                       provider.Sample
	list, retry, print, envelope bool
	execute                      bool
	url, file, scenario          string
	ca, cert, key                string
	headers                      []string
}

func (c *cli) send() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send ENDPOINT [EVENT]",
		Short: "Sign and post an event as the provider would",
		Example: `  hookbus send yuno payment.purchase
  hookbus send paylead reward_created --id 42 --retry
  hookbus send yuno payment.purchase --amount 24.90 --currency USD --status DECLINED --v1
  hookbus send yuno payment.refund --print --envelope
  hookbus send yuno --file body.json
  hookbus send yuno --scenario subscription`,
		Args: cobra.MaximumNArgs(2),
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.list, "list", false, "list the events and scenarios")
	flags.StringVar(&f.url, "url", "", "the bridge's or the endpoint's `URL` (default: from listen)")
	flags.StringVar(&f.sample.Resource, "id", "", "the resource's id (default: a new one)")
	flags.StringVar(&f.sample.Amount, "amount", "", "the resource's `amount` in major units, such as 24.90")
	flags.StringVar(&f.sample.Currency, "currency", "", "the amount's currency `code`, such as USD")
	flags.StringVar(&f.sample.Status, "status", "", "the resource's `status`, as the provider spells it")
	flags.BoolVar(&f.sample.V1, "v1", false, "use Yuno's V1 shape of a payment")
	flags.BoolVar(&f.print, "print", false, "print each body and send nothing")
	flags.BoolVar(&f.envelope, "envelope", false, "like --print, but print the envelope that the body becomes")
	flags.BoolVar(&f.execute, "execute", false, "send even to a bridge that is neither hookbus dev nor a sandbox endpoint")
	flags.StringVar(&f.file, "file", "", "send this `file` as it is")
	flags.BoolVar(&f.retry, "retry", false, "then send it again, as the provider's retry")
	flags.StringVar(&f.scenario, "scenario", "", "play a `lifecycle` with retries and a late event: payment, refund, subscription or reward")
	flags.StringArrayVar(&f.headers, "header", nil, "add a `header`, such as 'Authorization: Bearer …'")
	flags.StringVar(&f.ca, "ca", "", "PEM `file` of the authority to trust")
	flags.StringVar(&f.cert, "cert", "", "PEM `file` of the client certificate, for mutual TLS")
	flags.StringVar(&f.key, "key", "", "PEM `file` of its key")
	for _, name := range []string{"scenario", "id", "amount", "currency", "status", "v1"} {
		cmd.MarkFlagsMutuallyExclusive("file", name)
	}
	cmd.MarkFlagsMutuallyExclusive("scenario", "status")

	return c.client(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup) error {
		if f.list {
			return c.listEvents(setup.Providers, args)
		}
		setup, err := dev.Setup(setup) // The guard sees to it that only dev gets events for its endpoints.
		if err != nil {
			return err
		}
		endpoint, _, err := setup.Endpoint(f.endpointName(args))
		if err != nil {
			return err
		}
		if len(endpoint.Accounts) > 0 {
			f.sample.Account = endpoint.Accounts[0]
		}
		steps, err := f.steps(endpoint.Provider, args)
		if err != nil {
			return err
		}
		if f.print || f.envelope {
			return c.printSteps(endpoint, steps, f.envelope)
		}
		s, err := f.sender(setup, endpoint)
		if err != nil {
			return err
		}
		if err := f.guard(cmd.Context(), s, setup.Config.StandIns); err != nil {
			return err
		}
		for _, step := range steps {
			answer, err := s.Play(cmd.Context(), step)
			if err != nil {
				return err
			}
			if err := c.report(answer, func() {
				c.say("%d %-11s  %-28s %-36s  %-13s %s", answer.Status, cmp.Or(string(answer.Outcome), answer.Error), step.Name, f.sample.Resource, stepAmount(endpoint, step), step.Note)
			}); err != nil {
				return err
			}
			if answer.Buffered {
				return fmt.Errorf("%s has buffered the event, and will publish it when Kafka takes it; its log says why it could not yet", s.URL)
			}
			if answer.Status != http.StatusOK {
				return fmt.Errorf("%s did not take the delivery; its log says why", s.URL)
			}
		}
		return nil
	})
}

// guard keeps made-up events from the consumers of a live deployment.
func (f *sendFlags) guard(ctx context.Context, s *sender.Sender, devsEndpoints bool) error {
	if f.execute && !devsEndpoints {
		return nil
	}
	switch sandbox, err := dev.Sandbox(ctx, s.Client, s.URL); {
	case err != nil:
		return err
	case devsEndpoints && sandbox != receiver.SandboxDev:
		return fmt.Errorf("nothing was sent: %s is not `hookbus dev`, so its secret is needed\n%w", s.URL, config.ErrNoEndpoints)
	case sandbox != "":
		return nil
	}
	return fmt.Errorf("nothing was sent: %s says neither that it is `hookbus dev` nor that its environment is sandbox, so consumers "+
		"would take the event for a real one\nAdd --execute to send it all the same, or --print to see it", s.URL)
}

// printSteps prints each step's body, or its envelopes, and a line feed after each.
func (c *cli) printSteps(endpoint *bridge.Endpoint, steps []sender.Step, envelopes bool) error {
	var text []byte
	for _, step := range steps {
		if !envelopes {
			text = append(append(text, step.Body...), '\n')
			continue
		}
		for _, event := range endpoint.Events(step.Request) {
			text = append(event.AppendJSON(text), '\n')
		}
	}
	_, err := c.stdout.Write(text)
	return err
}

// stepAmount is the amount of a step that is one event.
func stepAmount(endpoint *bridge.Endpoint, step sender.Step) string {
	if events := endpoint.Events(step.Request); len(events) == 1 {
		return money(&events[0].Event)
	}
	return ""
}

// endpointName lets a scenario stand for its provider.
func (f *sendFlags) endpointName(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	for _, p := range registry.Native {
		if p.Scenarios[f.scenario] != nil {
			return p.Name
		}
	}
	return ""
}

func (f *sendFlags) steps(provider *provider.Provider, args []string) ([]sender.Step, error) {
	if (len(args) == 2) == (f.file != "" || f.scenario != "") {
		return nil, errors.New("give one of an event, --file and --scenario; see `hookbus send --list`")
	}
	var step sender.Step
	var err error
	if f.file != "" {
		step.Name = f.file
		if step.Header, err = f.header(); err == nil {
			step.Body, err = os.ReadFile(f.file)
		}
	} else if f.sample.Resource = cmp.Or(f.sample.Resource, uuid.NewString()); f.scenario != "" {
		return sender.Scenario(provider, f.scenario, f.sample)
	} else {
		f.sample.Name = args[1]
		step, err = sender.Event(provider, f.sample)
	}
	if f.retry {
		return []sender.Step{step, step.Again(provider)}, err
	}
	return []sender.Step{step}, err
}

func (f *sendFlags) sender(setup *config.Setup, endpoint *bridge.Endpoint) (*sender.Sender, error) {
	client, err := dev.NewClient(f.ca, f.cert, f.key, setup.Config.Kafka.Timeout+10*time.Second)
	if err != nil {
		return nil, err
	}
	header, err := f.header()
	if err != nil {
		return nil, err
	}
	if f.url != "" && !strings.Contains(f.url, "://") {
		return nil, fmt.Errorf("--url: begin %q with http:// or https://", f.url)
	}
	target := config.EndpointURL(cmp.Or(f.url, setup.BaseURL(setup.Config.Listen)), endpoint.Name)
	return &sender.Sender{URL: target, Auth: setup.Auth[endpoint.Name], Client: client, Header: header}, nil
}

func (f *sendFlags) header() (http.Header, error) {
	header, err := sender.ReadHeaders([]byte(strings.Join(f.headers, "\n")))
	if err != nil {
		return nil, fmt.Errorf("--header: %w", err)
	}
	return header, nil
}

func (c *cli) listEvents(providers registry.List, args []string) error {
	type event struct {
		Provider string `json:"provider"`
		Event    string `json:"event"`
		Family   string `json:"family"`
		Summary  string `json:"summary"`
	}
	if len(args) > 0 {
		named, err := providers.Named(args[0])
		if err != nil {
			return err
		}
		providers = registry.List{named}
	}
	var events []event
	var rows [][]any
	for _, provider := range providers {
		for _, eventType := range provider.Catalog {
			events = append(events, event{provider.Name, eventType.Name, provider.FamilyOf(eventType.Name), eventType.Summary})
			rows = append(rows, []any{provider.Name, eventType.Name, eventType.Summary})
		}
		for _, name := range slices.Sorted(maps.Keys(provider.Scenarios)) {
			rows = append(rows, []any{provider.Name, "--scenario " + name, "A whole lifecycle, with retries and a late event."})
		}
	}
	return c.report(events, func() { c.table("PROVIDER|EVENT|WHAT HAPPENED", rows) })
}
