package kafkaconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/kafka/msk"
	"github.com/hookbus/hookbus/bridge/kafka/oauth"
)

const awsMSKIAM = "aws-msk-iam"

// SASL is a Kafka user.
type SASL struct {
	// Mechanism is plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam.
	Mechanism string       `mapstructure:"mechanism"`
	Username  secret.Value `mapstructure:"username"`
	Password  secret.Value `mapstructure:"password"`

	// For oauthbearer: either the client credentials grant, or a file.
	TokenURL     string       `mapstructure:"token_url"`
	ClientID     string       `mapstructure:"client_id"`
	ClientSecret secret.Value `mapstructure:"client_secret"`
	Scope        string       `mapstructure:"scope"`
	TokenFile    string       `mapstructure:"token_file"`
	// Extensions are written name=value. As keys of a map, names would lose their case.
	Extensions []string `mapstructure:"extensions"`

	// Region is for aws-msk-iam.
	Region string `mapstructure:"region"`
}

// mechanisms has the keys that each mechanism takes, and how to make it.
var mechanisms = map[string]struct {
	keys []string
	make func(SASL) (sasl.Mechanism, error)
}{
	"plain":         {[]string{"username", "password"}, withPassword(nil)},
	"scram-sha-256": {[]string{"username", "password"}, withPassword(scram.SHA256)},
	"scram-sha-512": {[]string{"username", "password"}, withPassword(scram.SHA512)},
	"oauthbearer":   {[]string{"token_url", "client_id", "client_secret", "scope", "token_file", "extensions"}, SASL.oauthBearer},
	awsMSKIAM:       {[]string{"region"}, func(s SASL) (sasl.Mechanism, error) { return msk.Mechanism(s.Region) }},
}

// Build returns the mechanism, or nil where nothing is set. It makes no
// request. An error has the key at fault.
func (s SASL) Build() (sasl.Mechanism, error) {
	given := s.givenKeys()
	if s.Mechanism == "" && len(given) == 0 {
		return nil, nil
	}
	mechanism, known := mechanisms[s.name()]
	if !known {
		return nil, mistake.New("mechanism", "use plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam")
	}
	for _, key := range given {
		if !slices.Contains(mechanism.keys, key) {
			return nil, mistake.New(key, "%s does not use it; it takes %s", s.name(), strings.Join(mechanism.keys, ", "))
		}
	}
	return mechanism.make(s)
}

// name also reads Java's spellings, such as AWS_MSK_IAM.
func (s SASL) name() string { return strings.ReplaceAll(strings.ToLower(s.Mechanism), "_", "-") }

func (s SASL) givenKeys() []string {
	lengths := map[string]int{
		"username": len(s.Username), "password": len(s.Password), "region": len(s.Region),
		"token_url": len(s.TokenURL), "client_id": len(s.ClientID), "client_secret": len(s.ClientSecret),
		"scope": len(s.Scope), "token_file": len(s.TokenFile), "extensions": len(s.Extensions),
	}
	maps.DeleteFunc(lengths, func(_ string, length int) bool { return length == 0 })
	return slices.Sorted(maps.Keys(lengths))
}

// withPassword makes SCRAM with the given hash, or PLAIN without one.
func withPassword(hash scram.Algorithm) func(SASL) (sasl.Mechanism, error) {
	return func(s SASL) (sasl.Mechanism, error) {
		username, password := string(s.Username), string(s.Password)
		switch {
		case username == "" || password == "":
			return nil, mistake.New("username", "set both username and password")
		case hash == nil:
			return plain.Mechanism{Username: username, Password: password}, nil
		}
		mechanism, err := scram.Mechanism(hash, username, password)
		if err != nil { // Its text quotes the password.
			return nil, mistake.New("password", "the username or password has a character that SCRAM forbids")
		}
		return mechanism, nil
	}
}

func (s SASL) oauthBearer() (sasl.Mechanism, error) {
	return oauth.Options{
		TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: string(s.ClientSecret), Scope: s.Scope,
		TokenFile: s.TokenFile, Extensions: s.Extensions,
	}.Mechanism()
}
