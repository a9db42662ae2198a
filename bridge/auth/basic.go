package auth

import (
	"context"
	"net/http"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// Basic is HTTP Basic authentication.
type Basic struct {
	Username secret.Value `mapstructure:"username"`
	// Password is one, or a list during a rotation.
	Password []secret.Value `mapstructure:"password"`
}

type basicMethod struct {
	Basic
	pairs Accepted
}

func (o *Basic) build() (method, error) {
	if o.Username == "" || strings.Contains(string(o.Username), ":") {
		return nil, mistake.New("username", "give a name, without a colon")
	}
	if err := requireSecrets(o.Password); err != nil {
		return nil, mistake.At("password", err)
	}
	m := &basicMethod{Basic: *o}
	for _, password := range o.Password {
		m.pairs = append(m.pairs, Accept(o.Username+":"+password)...)
	}
	return m, nil
}

func (m *basicMethod) verify(_ context.Context, r bridge.Request) (matched bridge.Matches, err error) {
	username, password, _ := r.HTTP.BasicAuth()
	place := secret.Place(m.Password, m.pairs.Match(username+":"+password))
	if matched[bridge.CredentialBasic] = place; place == 0 {
		return matched, reject("basic", "the Basic username or password is missing or wrong")
	}
	return matched, nil
}

func (m *basicMethod) sign(r *http.Request, _ []byte) error {
	r.SetBasicAuth(string(m.Username), string(m.Password[0]))
	return nil
}
