package consumer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/kafka"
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
	options := kafka.SASL{
		Mechanism: "oauthbearer", TokenURL: o.TokenURL, ClientID: o.ClientID,
		ClientSecret: secret.Value(o.ClientSecret), Scope: o.Scope, TokenFile: o.TokenFile,
	}
	for _, name := range slices.Sorted(maps.Keys(o.Extensions)) {
		options.Extensions = append(options.Extensions, name+"="+o.Extensions[name])
	}
	return buildMechanism(options)
}

// AWSMSKIAM returns a mechanism for Config.SASL that signs in to Amazon MSK with
// AWS's default credential chain. MSK also needs Config.TLS.
func AWSMSKIAM(region string) (sasl.Mechanism, error) {
	return buildMechanism(kafka.SASL{Mechanism: "aws-msk-iam", Region: region})
}

func buildMechanism(options kafka.SASL) (sasl.Mechanism, error) {
	mechanism, err := options.Build()
	if err != nil {
		return nil, fmt.Errorf("consumer: %s: %w", options.Mechanism, err)
	}
	return mechanism, nil
}
