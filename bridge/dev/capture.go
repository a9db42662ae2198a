package dev

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/receiver"
)

// Capture saves a request whose body was read in a directory, as base.body and
// base.headers. Credentials other than the signature are left out.
func Capture(dir string, setup *config.Setup, report *bridge.Report) (base string, err error) {
	hidden := []string{"Authorization", "Cookie", "X-Api-Key", "X-Secret"}
	for _, methods := range setup.Auth {
		hidden = append(hidden, methods.CredentialHeaders()...)
	}
	header := report.HTTP.Header.Clone()
	for _, name := range hidden {
		if header.Get(name) != "" {
			header.Set(name, "<secret>")
		}
	}
	if setup.Config.StandIns { // Then verify needs no configuration.
		header.Set(receiver.SandboxHeader, receiver.SandboxDev)
	}
	base = filepath.Join(dir, fmt.Sprintf("%s-%s-%s", report.Received.UTC().Format("20060102T150405.000000"), report.Endpoint.Name, report.Outcome()))
	var text bytes.Buffer
	return base, errors.Join(header.Write(&text), os.WriteFile(base+".headers", text.Bytes(), 0o600), os.WriteFile(base+".body", report.Body, 0o600))
}
