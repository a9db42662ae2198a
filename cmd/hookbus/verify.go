package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/receiver"
)

func (c *cli) verify() *cobra.Command {
	var headersFile string
	var headers []string
	cmd := &cobra.Command{
		Use:   "verify ENDPOINT BODY-FILE",
		Short: "Explain why a delivery's signature does or does not match",
		Example: `  hookbus verify yuno captured/20260301T090000.000000-yuno-rejected.body
  hookbus verify yuno body.json --header 'x-hmac-signature: …'`,
		Args: cobra.ExactArgs(2),
	}
	cmd.Flags().StringVar(&headersFile, "headers", "", "`file` of the request's headers (default: the .headers file beside a .body file)")
	cmd.Flags().StringArrayVar(&headers, "header", nil, "one of the request's `headers`, as 'Name: value'")
	cmd.MarkFlagsMutuallyExclusive("headers", "header")

	return c.client(cmd, func(_ *cobra.Command, args []string, setup *config.Setup) error {
		capture, err := sender.ReadCapture(args[1])
		if err != nil {
			return err
		}
		text := []byte(strings.Join(headers, "\n"))
		if headersFile != "" {
			if text, err = os.ReadFile(headersFile); err != nil {
				return err
			}
		}
		if len(text) > 0 {
			if capture.Header, err = sender.ReadHeaders(text); err != nil {
				return err
			}
		}
		if len(capture.Header) == 0 {
			c.tell("No headers were found beside the body; give any with --headers or --header.")
		}
		if capture.Header.Get(receiver.SandboxHeader) == receiver.SandboxDev {
			if setup, err = dev.Setup(setup); err != nil {
				return err
			}
		}
		endpoint, _, err := setup.Endpoint(args[0])
		if err != nil {
			return err
		}
		failure := errors.New("the signature does not match")
		explanation := setup.Auth[endpoint.Name].Explain(capture.Header, capture.Body, setup.Auth)
		if events := endpoint.Events(capture.Request); explanation.Match && len(events) > 0 {
			account := events[0].Account
			if _, err := endpoint.OwnEvents(events); err != nil {
				explanation.Match, explanation.Cause = false, "account"
				explanation.Detail += fmt.Sprintf(" But the event is of the account %q. If that is yours, add it to the endpoint's accounts.", account)
				failure = errors.New("the account is not listed")
			}
		}
		if err := c.report(explanation, func() { c.say("%s", explanation.Detail) }); err != nil || explanation.Match {
			return err
		}
		return failure
	})
}
