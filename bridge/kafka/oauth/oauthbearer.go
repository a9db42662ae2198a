// Package oauth is the SASL mechanism OAUTHBEARER, and the sources of its tokens.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

// separator ends each field of an OAUTHBEARER message.
const separator = "\x01"

var (
	// These are the forms that RFC 7628 and Kafka allow.
	extensionForm = regexp.MustCompile(`^[A-Za-z]+=[\x20-\x7e]+$`)
	tokenForm     = regexp.MustCompile(`^[\x21-\x7e]+$`)
)

// bearer is the SASL mechanism OAUTHBEARER. It asks for a token at each
// authentication, so a session that expires is followed by one with a fresh token.
type bearer struct {
	token func(context.Context) (string, error)
	// rejected, if set, hears of a token that a broker turned down.
	rejected   func(token string)
	extensions []string
}

// Bearer returns the mechanism for a source of tokens.
func Bearer(token func(context.Context) (string, error)) sasl.Mechanism { return &bearer{token: token} }

// Options says where tokens come from: the client credentials grant, or a file.
type Options struct {
	TokenURL, ClientID, ClientSecret, Scope string
	TokenFile                               string
	// Extensions are written name=value.
	Extensions []string
}

// Mechanism makes no request. An error has the key at fault.
func (s Options) Mechanism() (sasl.Mechanism, error) {
	for i, extension := range s.Extensions {
		if !extensionForm.MatchString(extension) || strings.HasPrefix(extension, "auth=") {
			return nil, mistake.New(mistake.Index("extensions", i), "write it as name=value, such as logicalCluster=lkc-abc123")
		}
	}
	switch {
	case s.TokenFile == "":
		issuer, err := newIssuer(s)
		if err != nil {
			return nil, err
		}
		return &bearer{issuer.token, issuer.forget, s.Extensions}, nil
	case s.TokenURL != "" || s.ClientID != "" || s.ClientSecret != "" || s.Scope != "":
		return nil, mistake.New("token_file", "set either this, or token_url with client_id and client_secret")
	case !filepath.IsAbs(s.TokenFile):
		return nil, mistake.New("token_file", "give an absolute path")
	}
	return &bearer{extensions: s.Extensions, token: func(context.Context) (string, error) {
		text, err := os.ReadFile(s.TokenFile)
		return input.Text(string(text)), err
	}}, nil
}

func (*bearer) Name() string { return "OAUTHBEARER" }

func (b *bearer) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	token, err := b.token(ctx)
	if err == nil && !tokenForm.MatchString(token) {
		err = errors.New("it is empty, or is not one word")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("getting a token for Kafka: %w", err)
	}
	fields := append([]string{"n,,", "auth=Bearer " + token}, b.extensions...)
	return bearerSession{b, token}, []byte(strings.Join(fields, separator) + separator + separator), nil
}

type bearerSession struct {
	mechanism *bearer
	token     string
}

// Next acknowledges a challenge, which can only be a refusal. The broker then
// answers with an error code and its reason.
func (s bearerSession) Next(_ context.Context, challenge []byte) (done bool, response []byte, err error) {
	if len(challenge) == 0 {
		return true, nil, nil
	}
	if s.mechanism.rejected != nil {
		s.mechanism.rejected(s.token)
	}
	return false, []byte(separator), nil
}
