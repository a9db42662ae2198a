package consumer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/kafka/oauth"
)

// OAuth says where the tokens for SASL/OAUTHBEARER come from: set either
// TokenURL, ClientID and ClientSecret, or TokenFile.
type OAuth struct {
	// TokenURL issues tokens by the client credentials grant. It must be https.
	TokenURL     string
	ClientID     string
	ClientSecret string
	// Scope is optional. Separate several with spaces.
	Scope string
	// TokenFile is the absolute path of a file that another program keeps fresh.
	// It is read at each authentication.
	TokenFile string
	// Extensions go to the broker with the token, such as Confluent Cloud's logicalCluster.
	Extensions map[string]string
}

// OAuthBearer returns a mechanism for Config.SASL that renews its tokens by itself.
func OAuthBearer(o OAuth) (sasl.Mechanism, error) {
	options := oauth.Options{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scope: o.Scope, TokenFile: o.TokenFile}
	for _, name := range slices.Sorted(maps.Keys(o.Extensions)) {
		options.Extensions = append(options.Extensions, name+"="+o.Extensions[name])
	}
	mechanism, err := options.Mechanism()
	if err != nil {
		return nil, fmt.Errorf("consumer: oauthbearer: %w", err)
	}
	return mechanism, nil
}
