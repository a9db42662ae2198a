// Package yunoapi is the client of Yuno's API: its hosts, its keys, and what a
// request for an event's resource needs.
package yunoapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/schema"
)

var hosts = map[string]string{"sandbox": "https://api-sandbox.y.uno", "us": "https://api.y.uno", "eu": "https://api.eu.y.uno"}

// Client calls Yuno's API with one account's keys.
type Client struct {
	apiclient.Client
	// Base is the URL that a path such as /v1/webhooks follows.
	Base string
}

// Base returns the URL of a host, which is sandbox, us, eu or a URL.
func Base(host string) string {
	return cmp.Or(hosts[strings.ToLower(host)], strings.TrimSuffix(strings.TrimSuffix(host, "/"), "/v1"))
}

// Header returns the headers with an account's keys.
func Header(publicKey, privateKey string) http.Header {
	return http.Header{"Public-Api-Key": {publicKey}, "Private-Secret-Key": {privateKey}}
}

// OrganizationHeader goes with every request about a report.
const OrganizationHeader = "X-Organization-Code"

// New returns a client of a host.
func New(host, publicKey, privateKey string) (Client, error) {
	client, err := apiclient.New(Base(host), Header(publicKey, privateKey))
	if err != nil {
		return Client{}, fmt.Errorf("use sandbox, us, eu or an https URL, not %q", host)
	}
	return Client{client, Base(host)}, nil
}

// Refetch returns the request for the current state of an event's resource.
func (c Client) Refetch(event *schema.Event) (apiclient.Request, error) {
	if !strings.HasPrefix(event.Refetch, "/v1/") {
		return apiclient.Request{}, errors.New("it has no refetch path")
	}
	request := apiclient.Request{Method: http.MethodGet, URL: c.Base + event.Refetch}
	if strings.HasPrefix(event.Refetch, "/v1/reports/") {
		var body struct {
			Data struct {
				Organization string `json:"organization_code"`
			}
		}
		if json.Unmarshal(event.Data, &body) != nil || body.Data.Organization == "" {
			return apiclient.Request{}, errors.New("it lacks data.organization_code, without which Yuno returns no report")
		}
		request.Header = http.Header{OrganizationHeader: {body.Data.Organization}}
	}
	return request, nil
}
